"""A prefix-conditioned forward network in transformers' layout, with a token for each domain."""

import dataclasses
import json
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from stylejax.decoding.search import Rules
from stylejax.errors import UserError
from stylejax.methods.base import Port
from stylejax.methods.strategies import SearchConfig
from stylejax.methods.transformer.base import TransformerMethod
from stylejax.methods.transformer.batch import FORWARD
from stylejax.methods.transformer.prompts import Ids
from stylejax.models.transformer.seq2seq import CONTEXT, DOMAINS, PLAIN, SOURCE, STYLED, TARGET
from stylejax.training.checkpoints import Snapshot
from stylejax.training.task import MODEL

_TOKENS = {CONTEXT: "<|context|>", PLAIN: "<|plain|>", STYLED: "<|styled|>"}

_USAGE = """\
It is an ordinary `{kind}` with three added tokens. The voice is {voices}.
It was trained on up to {length} tokens of a context's last {turns}.
Give it text with {case}straight quotes and ordinary spacing. In this folder:

```python
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer, model = AutoTokenizer.from_pretrained("."), AutoModelForCausalLM.from_pretrained(".")


def join(turns):
    words = []
    for at, turn in enumerate(turns, 1 - len(turns)):
        text = {space!r} + turn{lower}
        words += tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        words += ({after_model} if at % 2 else {after_user}) if at else []
    return ({first} if len(turns) % 2 == 0 else []) + words


def reply(turns, voice="{voice}"):
    turns = [turns] if isinstance(turns, str) else turns[-{count}:]
    voice = tokenizer.convert_tokens_to_ids(voice)
    while turns[1:] and len(join(turns)) > {fitted}:
        turns = turns[1:]
    prompt = torch.tensor([{opening} + join(turns)[-{length}:] + {closing}])
    embedded = model.get_input_embeddings()(prompt)
    ids = model.generate(inputs_embeds=embedded, attention_mask=torch.ones_like(prompt))
    return tokenizer.decode(ids[0], skip_special_tokens=True).strip()


print(reply(["How are you?"]))
```

`generation_config.json` has the run's decoding rules. The prompt goes in as embeddings because,
given as ids, it counts towards any ban on repeated n-grams, which can change the reply.
stylejax also tidies a reply's spacing{caps}."""


def port(method: TransformerMethod, snapshot: Snapshot) -> Port | None:
    if method.config.model.wiring != "prefix":
        return None
    backbone, end = method.backbone, method.prompt.end
    params = method.networks[FORWARD].merged(snapshot.params)
    domains = np.asarray(snapshot.params[MODEL][FORWARD]["domains"])
    tables = {"words": domains} | ({} if backbone.architecture.tied else {"head": 0 * domains})
    params = params | {name: np.concatenate([params[name], rows]) for name, rows in tables.items()}
    tokeniser, ends = _tokeniser(method), dict.fromkeys(["eos_token_id", "pad_token_id"], end)
    rules = dataclasses.replace(method.rules, banned=(*method.rules.banned, *_domain_ids(method)))
    settings = {
        "config.json": backbone.exported_config()
        | {"vocab_size": len(params["words"]), "bos_token_id": end, **ends},
        "generation_config.json": generation_config(method.config.decode, rules)
        | {"bos_token_id": end},
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            **dict.fromkeys(["bos_token", "eos_token", "pad_token"], tokeniser.id_to_token(end)),
            "model_input_names": ["input_ids", "attention_mask"],
            "padding_side": "left",
            "clean_up_tokenization_spaces": False,
        },
    }
    files = as_files(settings)
    tensors = backbone.family.tensors(params, backbone.architecture)
    return Port(tensors, files | {"tokenizer.json": tokeniser.to_str()}, _usage(method))


def _domain_ids(method: TransformerMethod) -> list[int]:
    return [method.backbone.architecture.vocabulary_size + domain for domain in DOMAINS]


def _tokeniser(method: TransformerMethod) -> Tokenizer:
    words, ids = method.prompt.words, _domain_ids(method)
    tokeniser, names = Tokenizer.from_str(words.tokeniser.to_str()), list(_TOKENS.values())
    # A model may have more rows than its tokeniser has tokens, and the domains come after them.
    spare = [f"<|unused_{row}|>" for row in range(len(words), ids[0])]
    tokeniser.add_special_tokens([*spare, *names])
    if list(map(tokeniser.token_to_id, names)) != ids:
        raise UserError(f"this run's tokeniser cannot add {', '.join(names)}. Use --native.")
    return tokeniser


def as_files(settings: dict[str, dict[str, Any]]) -> dict[str, str]:
    return {name: json.dumps(each, indent=2) + "\n" for name, each in settings.items()}


def generation_config(decode: SearchConfig, rules: Rules) -> dict[str, Any]:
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
        "do_sample": decode.strategy == "sample",
        **strategies[decode.strategy],
        "min_new_tokens": decode.min_length,
        "max_new_tokens": rules.max_length,
        "no_repeat_ngram_size": decode.no_repeat_ngram,
        "suppress_tokens": list(rules.banned),
        **dict.fromkeys(["eos_token_id", "pad_token_id"], rules.end),
    }


def _usage(method: TransformerMethod) -> str:
    prompt, lowercase, form = method.prompt, method.config.data.lowercase, method.prompt.format
    voices = {at: _TOKENS[it] for at, it in enumerate([PLAIN, STYLED]) if method.dial.has(at)}

    def listed(ids: Ids) -> str:
        named = {SOURCE: _domain_ids(method)[CONTEXT], TARGET: "voice"}
        return f"[{', '.join(str(named.get(token, int(token))) for token in ids)}]"

    return _USAGE.format(
        kind=method.backbone.config["model_type"],
        voices=" or ".join(f"`{token}` (strength {at})" for at, token in voices.items()),
        voice=voices[max(voices)],
        length=prompt.length,
        fitted=prompt.length if form.whole_turns else 'float("inf")',
        count=prompt.turns,
        turns="turn" if prompt.turns == 1 else f"{prompt.turns} turns",
        space=form.space,
        first=listed(form.after_user if form.user_first else []),
        **{
            it: listed(getattr(form, it))
            for it in ("opening", "closing", "after_user", "after_model")
        },
        case="no capitals, " * lowercase,
        lower=".lower()" * lowercase,
        caps=", and restores its capitals" * lowercase,
    )
