"""The families of pretrained models. Each file says only how its family differs from the others."""

from stylejax.models.transformer.families import bert, gemma3, gpt2, llama, mistral, qwen, smollm3

# By transformers' `model_type`.
DECODERS = {
    "gpt2": gpt2.GPT2,
    "llama": llama.LLAMA,
    "qwen2": qwen.QWEN2,
    "qwen3": qwen.QWEN3,
    "gemma3_text": gemma3.GEMMA3,
    "mistral": mistral.MISTRAL,
    "smollm3": smollm3.SMOLLM3,
}
ENCODERS = {"bert": bert.BERT, "roberta": bert.ROBERTA, "xlm-roberta": bert.ROBERTA}
