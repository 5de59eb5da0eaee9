"""A prefix-conditioned forward network as an ordinary GPT-2, with a token for each domain."""

import dataclasses
import json
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from stylejax.errors import UserError
from stylejax.methods.base import Port
from stylejax.methods.transformer.base import Gpt2Method
from stylejax.methods.transformer.batch import FORWARD
from stylejax.models.transformer.gpt2_export import gpt2_config, gpt2_tensors
from stylejax.models.transformer.seq2seq import CONTEXT, DOMAINS, PLAIN, STYLED
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL

_TOKENS = {CONTEXT: "<|context|>", PLAIN: "<|plain|>", STYLED: "<|styled|>"}

_USAGE = """\
It is an ordinary GPT-2. The prompt is `<|context|>`, a space, the context, and the token of a
voice: {voices}.
It was trained on the last {length} tokens of a context's last {turns}.
Give it text with {case}straight quotes and ordinary spacing. In this folder:

```python
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer, model = AutoTokenizer.from_pretrained("."), AutoModelForCausalLM.from_pretrained(".")


def reply(turns, voice="{voice}"):
    text = " " + "\\n ".join(turns[-{count}:]){lower}
    words = tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
    start, end = tokenizer.convert_tokens_to_ids(["<|context|>", voice])
    prompt = torch.tensor([[start, *words[-{length}:], end]])
    embedded = model.get_input_embeddings()(prompt)
    ids = model.generate(inputs_embeds=embedded, attention_mask=torch.ones_like(prompt))
    return tokenizer.decode(ids[0], skip_special_tokens=True).strip()


print(reply(["How are you?"]))
```

`generation_config.json` has the run's decoding rules. The prompt goes in as embeddings because,
given as ids, it counts towards any ban on repeated n-grams, which can change the reply.
stylejax also tidies a reply's spacing{caps}."""


def port(method: Gpt2Method, snapshot: Snapshot) -> Port | None:
    model, end = method.config.model, method.words.end
    if model.wiring != "prefix":
        return None
    network = snapshot.params[MODEL][FORWARD]
    table = np.concatenate([network["gpt2"]["words"], network["domains"]])
    sizes = dataclasses.replace(method.architecture, vocabulary_size=len(table))
    tokeniser = _tokeniser(method)
    settings = {
        "config.json": gpt2_config(sizes, end, model.dropout),
        "generation_config.json": _generation(method),
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            **dict.fromkeys(["bos_token", "eos_token", "pad_token"], tokeniser.id_to_token(end)),
            "model_input_names": ["input_ids", "attention_mask"],
            "padding_side": "left",
            "clean_up_tokenization_spaces": False,
        },
    }
    files = {name: json.dumps(each, indent=2) + "\n" for name, each in settings.items()}
    tensors = gpt2_tensors({**network["gpt2"], "words": table}, sizes.layers)
    return Port(tensors, files | {"tokenizer.json": tokeniser.to_str()}, _usage(method))


def _tokeniser(method: Gpt2Method) -> Tokenizer:
    tokeniser = Tokenizer.from_str(method.words.tokeniser.to_str())
    size, names = method.architecture.vocabulary_size, [_TOKENS[each] for each in DOMAINS]
    # A model may have more rows than its tokeniser has tokens, and the domains come after them.
    spare = [f"<|unused_{row}|>" for row in range(len(method.words), size)]
    tokeniser.add_special_tokens([*spare, *names])
    if list(map(tokeniser.token_to_id, names)) != [size + domain for domain in DOMAINS]:
        raise UserError(f"this run's tokeniser cannot add {', '.join(names)}. Use --native.")
    return tokeniser


def _generation(method: Gpt2Method) -> dict[str, Any]:
    decode, rules = method.config.decode, method.network.rules
    domains = [method.architecture.vocabulary_size + domain for domain in DOMAINS]
    strategies: dict[str, dict[str, Any]] = {
        "greedy": {},
        "sample": {
            "temperature": decode.temperature,
            "top_k": decode.top_k or 0,
            "top_p": decode.top_p,
        },
        "beam": {
            "num_beams": decode.beams,
            "length_penalty": decode.length_penalty,
            "early_stopping": "never",
        },
    }
    return {
        **dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], rules.end),
        "do_sample": decode.strategy == "sample",
        **strategies[decode.strategy],
        "min_new_tokens": decode.min_length,
        "max_new_tokens": rules.max_length,
        "no_repeat_ngram_size": decode.no_repeat_ngram,
        "suppress_tokens": [*rules.banned, *domains],
    }


def _usage(method: Gpt2Method) -> str:
    model, lowercase = method.config.model, method.config.data.lowercase
    voices = {at: _TOKENS[it] for at, it in enumerate([PLAIN, STYLED]) if method.dial.has(at)}
    return _USAGE.format(
        voices=" or ".join(f"`{token}` (strength {at})" for at, token in voices.items()),
        voice=voices[max(voices)],
        length=model.length,
        count=model.context_turns,
        turns="turn" if model.context_turns == 1 else f"{model.context_turns} turns",
        case="no capitals, " * lowercase,
        lower=".lower()" * lowercase,
        caps=", and restores its capitals" * lowercase,
    )
