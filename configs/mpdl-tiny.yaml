# MPDL on the bundled, model-written sample, with a small random GPT-2. It downloads nothing.
method: mpdl
data:
  dialogue: sample
  style: sample
  transfer: sample
model:
  pretrained: null
  width: 64
  layers: 2
  heads: 2
  dropout: 0
  length: 20
  discriminator_width: 32
  discriminator_learning_rate: 3e-3
loss:
  dual_style: {weight: {over: [0.7, 0.75]}}
  dual_context: {weight: {over: [0.7, 0.75]}}
train:
  steps: 500
  batch_size: 16
  learning_rate: 5e-3
  schedule: linear
  warmup: 0.05
  log_every: 25
  validation_batches: 2
