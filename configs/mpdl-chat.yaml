# MPDL with LoRA on a small chat model, for an accelerator.
extends: mpdl-small
model:
  pretrained: HuggingFaceTB/SmolLM2-135M-Instruct
  lora: {rank: 32}
  length: 32
loss:
  dual_style: {weight: {end: 2, over: [0.3, 0.35]}}
  dual_context: {weight: {over: [0.3, 0.35]}}
train:
  steps: 1600
  batch_size: 32
  learning_rate: 1e-3
  precision: bfloat16
  rollout_steps: 16
  log_every: 16
  checkpoint_every: 400
  validation_batches: 8
