# A chat model in the voice of any text: `stylejax train voice data.style=book.txt`.
method: voice
data:
  dialogue: everyday  # the prompts that the model answers
  quoted_speech: prefer
train:  # its steps follow from model.stages and the number of voices
  batch_size: 8
  learning_rate: 1e-3
  schedule: linear
  warmup_steps: 4
  precision: bfloat16
  log_every: 4
  checkpoint_every: 48
  validation_batches: 1
