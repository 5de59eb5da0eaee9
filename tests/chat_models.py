"""Small tokenisers and chat templates of the kinds that pretrained chat models have."""

import json

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from backbones import transformers, write_model

TEXT = "I was born in 1887. Hello there, Ann. Is it tea? No tools. user model assistant system"
SPECIAL = ["<unk>", "<s>", "</s>", "<|open|>", "<|shut|>", "<start_of_turn>", "<end_of_turn>"]

_ALTERNATE = (
    "{% for m in turns %}{% if (m.role == 'user') != (loop.index is odd) %}"
    "{{ raise_exception('Roles must alternate.') }}{% endif %}{% endfor %}"
)
_SPLIT = (
    "{% set system = messages[0].content if messages[0].role == 'system' else '' %}"
    "{% set turns = messages[1:] if messages[0].role == 'system' else messages %}"
)
_TURNS = "{% for m in turns %}<|open|>{{ m.role }}\n{{ m.content }}<|shut|>\n{% endfor %}"
_REPLY = "{% if add_generation_prompt %}<|open|>assistant\n"
_SYSTEM = "{% if system %}<|open|>system\n{{ system }}<|shut|>\n{% endif %}"
_SWITCH = "{% if enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}"

# Each kind has a template, a kind of tokeniser, and the token that ends a reply.
KINDS = {
    # As in TinyLlama, no space comes before a turn.
    "lines": (
        "{% for m in messages %}[{{ m.role }}]\n{{ m.content + eos_token }}\n{% endfor %}"
        "{% if add_generation_prompt %}[assistant]\n{% endif %}",
        "first",
        "</s>",
    ),
    # As in Llama 2, a space comes before each turn but the one after the system's message.
    "spaced": (
        _SPLIT + _ALTERNATE + "{% for m in turns %}{% if m.role == 'user' %}"
        "{{ bos_token }}[INST] {{ '((' + system + '))\\n\\n' if system and loop.first }}"
        "{{ m.content }} [/INST]{% else %} {{ m.content }} </s>{% endif %}{% endfor %}",
        "normaliser",
        "</s>",
    ),
    # As in Mistral, the system's message moves to the user's last.
    "inst": (
        _SPLIT + _ALTERNATE + "<s>{% for m in turns %}{% if m.role == 'user' %}"
        "[INST] {{ system + '\\n\\n' if system and loop.last }}{{ m.content }}[/INST]"
        "{% else %} {{ m.content }}</s>{% endif %}{% endfor %}",
        "always",
        "</s>",
    ),
    # As in Gemma, there is no system role, and a turn has an end token of its own.
    "no-system": (
        "{{ raise_exception('No system role.') if messages[0].role == 'system' }}"
        "{% set turns = messages %}" + _ALTERNATE + "{{ bos_token }}{% for m in turns %}"
        "<start_of_turn>{{ m.role | replace('assistant', 'model') }}\n{{ m.content | trim }}"
        "<end_of_turn>\n{% endfor %}"
        "{% if add_generation_prompt %}<start_of_turn>model\n{% endif %}",
        "never",
        "<end_of_turn>",
    ),
    # As in Qwen3, it mentions tools, and thinks unless it is told not to.
    "switch": (
        _SPLIT
        + "{{ tools | tojson if tools }}"
        + _SYSTEM
        + _TURNS
        + _REPLY
        + _SWITCH
        + "{% endif %}",
        "bytes",
        "<|shut|>",
    ),
    # As in SmolLM3 and Llama 3.2, it prints the date.
    "dated": (
        _SPLIT
        + "<|open|>system\nToday: {{ strftime_now('%d %B %Y') if strftime_now is defined }}\n"
        "{{ '/no_think' if enable_thinking is false else '/think' }}\n"
        "{{ system or 'Be kind.' }}<|shut|>\n" + _TURNS + _REPLY + _SWITCH + "{% endif %}",
        "bytes",
        "<|shut|>",
    ),
    # As in a reasoning model, it always opens a block of thoughts.
    "thinks": (_SPLIT + _SYSTEM + _TURNS + _REPLY + "<think>\n{% endif %}\n", "bytes", "<|shut|>"),
}


def write_chat_model(folder, kind):
    """Writes a random Llama with that kind of template, and returns its tokeniser."""
    template, spacing, _ = KINDS[kind]
    backend = _bytewise() if spacing == "bytes" else _sentencepiece(spacing)
    backend.add_special_tokens(SPECIAL + ["[INST]", "[/INST]"] * (kind == "inst"))
    backend.add_tokens(["<think>", "</think>"])
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", chat_template=template
    ).save_pretrained(folder)
    write_model(folder, "llama", vocab_size=400, max_position_embeddings=1024)
    return transformers.AutoTokenizer.from_pretrained(folder)


def _bytewise():
    tokeniser = Tokenizer(models.BPE())
    tokeniser.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokeniser.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=330, initial_alphabet=alphabet, show_progress=False)
    tokeniser.train_from_iterator([TEXT], trainer)
    return tokeniser


def _sentencepiece(spacing):
    """Each digit is a token, so a space before a number is one too. Rare letters are bytes."""
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(), pre_tokenizers.Digits(individual_digits=True)]
    )
    learner.train_from_iterator([TEXT], trainers.BpeTrainer(vocab_size=100, show_progress=False))
    learnt = json.loads(learner.to_str())["model"]
    names = [*SPECIAL[:3], *(f"<0x{byte:02X}>" for byte in range(256)), *learnt["vocab"]]
    vocabulary, merges = {name: at for at, name in enumerate(names)}, map(tuple, learnt["merges"])
    tokeniser = Tokenizer(models.BPE(vocabulary, list(merges), byte_fallback=True))
    if spacing == "normaliser":
        steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        tokeniser.normalizer = normalizers.Sequence(steps)
    else:
        tokeniser.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=spacing, split=False)
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokeniser.decoder = decoders.Sequence(steps + [decoders.Strip(" ", 1)] * (spacing != "never"))
    return tokeniser
