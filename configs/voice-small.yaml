# `voice` for a machine with 8 GiB of memory.
extends: voice
model:
  pretrained: HuggingFaceTB/SmolLM2-360M-Instruct
