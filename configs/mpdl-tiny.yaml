# MPDL on the bundled, model-written sample, with a small random GPT-2. It downloads nothing.
method: mpdl
data:
  dialogue: sample
  style: sample
  transfer: sample
model:
  pretrained: null
  width: 64
  layers: 1
  heads: 4
  conditioning: prefix  # from random weights, cross-attention is slow to read its source
  dropout: 0
  length: 20
  discriminator_width: 32
  discriminator_learning_rate: 3e-3
loss:
  dual_style: {weight: {over: [0.8, 0.85]}}
  dual_context: {weight: {over: [0.8, 0.85]}}
train:
  steps: 900
  batch_size: 16
  learning_rate: 5e-3
  schedule: linear
  warmup: 0.05
  log_every: 25
  checkpoint_every: 450
  validation_batches: 2
