# MPDL on distilgpt2, sized for two CPU cores. DailyDialog is a substitute for the paper's tweets.
method: mpdl
data:
  dialogue: dailydialog
  style: shakespeare
  transfer: shakespeare
  test: sdgc
model:
  pretrained: distilbert/distilgpt2
  conditioning: prefix
  dropout: 0
  length: 24
  discriminator_learning_rate: 1e-3
loss:
  dual_style: {weight: {over: [0.55, 0.58]}}
  dual_context: {weight: {over: [0.55, 0.58]}}
train:
  steps: 480
  batch_size: 10
  learning_rate: 2.25e-4
  schedule: linear
  warmup: 0.04
  log_every: 1
  checkpoint_every: 132
  validation_batches: 4
decode:
  min_length: 4
  no_repeat_ngram: 3
