# A chat model in the voice of any text: `stylejax train voice data.style=book.txt`.
method: voice
data:
  dialogue: dailydialog
  quoted_speech: prefer
train:  # its steps follow from model.stages and the number of voices
  batch_size: 16
  learning_rate: 2e-3
  schedule: linear
  warmup_steps: 6
  precision: bfloat16
  rollout_steps: 4
  log_every: 4
  checkpoint_every: 80
  validation_batches: 1
decode:  # for variety; at 0.7 and 20, replies are steadier and more alike
  temperature: 0.9
  top_k: 40
