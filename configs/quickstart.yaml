# The latent method on the bundled, model-written sample: under two minutes on two CPU cores.
method: latent
data:
  dialogue: sample
  style: sample
  lowercase: true
model:
  cell: gru
  embedding_size: 64
  width: 128
  style_size: 16
  layers: 1
  tie_output: true
  latent_every_step: true
  word_dropout: 0.3
  noise: 0.4
  context_turns: 1
  context_length: 20
  response_length: 22
loss:
  # At full weight from the start, this term shrinks every latent to one point.
  fuse: {weight: {start: 0.1, end: 1, over: [0.3, 0.6]}}
train:
  steps: 1000
  batch_size: 32
  learning_rate: 1e-2
  schedule: linear
  warmup: 0.05
  weight_decay: 0.3
  checkpoint_every: 500
  validation_batches: 8
decode:
  dial: interpolate
  strength: 1
