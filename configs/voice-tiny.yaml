# `voice` on the bundled, model-written sample, with a small random Llama. It downloads nothing,
# and writes nonsense.
extends: voice
data:
  dialogue: sample
  style: sample
model:
  pretrained: null
  width: 64
  layers: 1
  context_length: 64
  length: 24
  pairs: 64
  prompts: 64
  meaning: {least: 0}
  least_rewritten: 0
  stages: [100, 40]
train:
  learning_rate: 1e-2
  precision: float32
  log_every: 20
decode:
  max_length: 48
