# The latent method on the bundled, model-written sample: about a minute on two CPU cores.
method: latent
data:
  dialogue: sample
  style: sample
  lowercase: true
model:
  embedding_size: 64
  width: 128
  style_size: 16
  layers: 1
  tie_output: true
  dropout: 0.1
  context_turns: 1
  context_length: 20
  response_length: 22
train:
  steps: 1000
  batch_size: 32
  learning_rate: 1e-2
  schedule: linear
  warmup: 0.05
  checkpoint_every: 500
  validation_batches: 8
