# The latent method on the real corpora, sized for half an hour on two CPU cores.
method: latent
data:
  dialogue: dailydialog
  style: holmes
  lowercase: true  # the Holmes corpus has lost its case
model:
  cell: gru
  vocabulary_size: 5000
  embedding_size: 128
  width: 256
  style_size: 16
  layers: 1
  tie_output: true
  latent_every_step: true
  word_dropout: 0.1
  context_turns: 1
  context_length: 24
  response_length: 18
loss:
  fuse: {weight: {start: 0.1, end: 1, over: [0.1, 0.4]}}
train:
  steps: 3600
  batch_size: 64
  learning_rate: 5e-3
  schedule: linear
  warmup: 0.02
  weight_decay: 0.05
  checkpoint_every: 400
decode:
  candidates: 4
  radius: 2.2
  min_length: 6
  no_repeat_ngram: 3
