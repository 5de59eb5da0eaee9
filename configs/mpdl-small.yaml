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
  dual_style: {weight: {end: 2, over: [0.5, 0.53]}}  # the only term that teaches styled replies
  dual_context: {weight: {over: [0.5, 0.53]}}
train:
  steps: 480
  batch_size: 10
  learning_rate: 3e-4
  schedule: linear
  warmup: 0.04
  log_every: 1
  checkpoint_every: 80
  validation_batches: 2
decode:
  temperature: 0.45
  min_length: 5
  no_repeat_ngram: 3
