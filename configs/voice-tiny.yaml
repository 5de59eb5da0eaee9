# `voice` on the bundled, model-written sample, with a small random Llama. It downloads nothing.
extends: voice
data:
  dialogue: sample
  style: sample
model:
  pretrained: null
  width: 64
  layers: 1
  context_length: 64
  length: 20
  stages: [600, 200, 100]
train:
  learning_rate: 5e-3
  precision: float32
  rollout_steps: 1
  log_every: 25
  checkpoint_every: 450
