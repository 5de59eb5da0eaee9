# Li et al. 2021, formal replies, for an accelerator. Its training corpora are licensed.
# The paper gives no number of steps, and no start for the dual terms.
method: mpdl
data:
  dialogue: tcfc
  style: tcfc
  transfer: gyafc
  test: tcfc
model:
  pretrained: microsoft/DialoGPT-small
  length: 45
  discriminator_learning_rate: 3e-4
loss:
  dual_style: {weight: {over: [0.1, 0.15]}}
  dual_context: {weight: {over: [0.1, 0.15]}}
train:
  steps: 100000
  batch_size: 10
  learning_rate: 2.25e-4
  warmup_steps: 1000
  log_every: 100
  checkpoint_every: 2000
