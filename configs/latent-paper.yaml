# Zhu et al. 2021 at full size, for an accelerator. The paper gives no number of steps.
method: latent
data:
  dialogue: dailydialog
  style: holmes
  keep_overlap: true  # the published split, in which a quarter of the test pairs are trained on
  lowercase: true  # the Holmes corpus has lost its case
model:
  cell: lstm
  vocabulary_size: 20001
  embedding_size: 1000
  width: 1000
  style_size: 50
  layers: 2
  noise: 0.1
  context_turns: 2
  context_length: 90
  response_length: 30
loss:
  # Not in the paper. At full weight from the start, this term shrinks every latent to one point.
  fuse: {weight: {start: 0, end: 1, over: [0.3, 0.6]}}
train:
  steps: 30000
  batch_size: 128
  learning_rate: 3e-4
  log_every: 100
  checkpoint_every: 1000
  validation_batches: 8
decode:
  strength: 0.5
  candidates: 10
  radius: 3
  relevance_weight: 0.5
  neural_weight: 0.5
