"""Small random models that transformers writes, with tokenisers, to stand for pretrained ones."""

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

torch = pytest.importorskip("torch", reason="PyTorch is not installed: pip install '.[peer]'")
transformers = pytest.importorskip("transformers")

CHAT_ML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SIZES = {
    "vocab_size": 264,
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 160,
    "bos_token_id": 256,
    "eos_token_id": 256,
}


def write_model(folder, kind, dtype=torch.float32, shard="1GB", **options):
    """Returns it as transformers reads it back, in float32."""
    torch.manual_seed(0)
    grouped = {} if kind == "gpt2" else {"intermediate_size": 24, "num_key_value_heads": 2}
    config = transformers.AutoConfig.for_model(kind, **SIZES | grouped | options)
    model = transformers.AutoModelForCausalLM.from_config(config).requires_grad_(False)
    for name, parameter in model.named_parameters():
        parameter.normal_(float("norm" in name or "ln_" in name), 0.4)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard)
    return read_model(folder)


def read_model(name):
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return model.eval().requires_grad_(False)


def write_tokeniser(folder, template=None):
    """A token for each byte, and then the special ones."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    bytewise.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    tokeniser = transformers.PreTrainedTokenizerFast(
        tokenizer_object=bytewise, eos_token="<|endoftext|>", chat_template=template
    )
    tokeniser.save_pretrained(folder)
    return tokeniser
