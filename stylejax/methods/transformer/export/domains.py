"""A prefix-conditioned forward network in transformers' layout, with a token for each domain."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from stylejax.errors import UserError
from stylejax.methods.protocols import Export
from stylejax.methods.transformer.batch import FORWARD
from stylejax.methods.transformer.export import common
from stylejax.methods.transformer.seq2seq import Seq2SeqMethod
from stylejax.models.transformer.seq2seq import CONTEXT, PLAIN, SOURCE, STYLED, TARGET
from stylejax.training.checkpoints import Snapshot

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
        text = {spaces!r}[2 if at % 2 else 1 if words else 0] + turn{lower}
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


def prefix_model(method: Seq2SeqMethod, snapshot: Snapshot) -> Export | None:
    """Returns None under cross-attention, which transformers' causal models do not have."""
    if method.config.model.conditioning != "prefix":
        return None
    assets, sizes = method.assets, method.assets.backbone.architecture
    params, adapter, domains, _ = method.weights(snapshot.params, FORWARD)
    rows = np.asarray(domains) / np.float32(sizes.embedding_scale)
    for table, added in {"embed_tokens": rows, "lm_head": 0 * rows}.items():
        if table in params:
            params = params | {table: {"weight": np.concatenate([params[table]["weight"], added])}}
    words, ids = assets.prompt.words, [sizes.vocabulary_size + domain for domain in _TOKENS]
    tokeniser, names = Tokenizer.from_str(words.encoder.to_str()), list(_TOKENS.values())
    # A model may have more rows than its tokeniser has tokens, and the domains come after them.
    spare = [f"<|unused_{row}|>" for row in range(len(words), ids[0])]
    tokeniser.add_special_tokens([*spare, *names])
    if list(map(tokeniser.token_to_id, names)) != ids:
        raise UserError(f"this run's tokeniser cannot add {', '.join(names)}. Use --native.")
    rules = dataclasses.replace(assets.rules, banned=(*assets.rules.banned, *ids))
    beginning = tokeniser.id_to_token(words.end)
    files = common.text_files(tokeniser, method.config.decode, rules, bos_token=beginning)
    config = {"vocab_size": ids[-1] + 1, "bos_token_id": words.end}
    return common.whole_model(assets, params, adapter, files, _usage(method, ids[0]), **config)


def _usage(method: Seq2SeqMethod, context_id: int) -> str:
    prompt, lowercase = method.assets.prompt, method.config.data.lowercase
    form, named = prompt.format, {SOURCE: context_id, TARGET: "voice"}
    voices = {level: _TOKENS[PLAIN + level] for level in (0, 1) if method.dial.has(level)}
    markup = "opening", "closing", "after_user", "after_model"

    def listed(ids: Sequence[int]) -> str:
        return f"[{', '.join(str(named.get(token, int(token))) for token in ids)}]"

    return _USAGE.format(
        kind=method.assets.backbone.config["model_type"],
        voices=" or ".join(f"`{token}` (strength {level})" for level, token in voices.items()),
        voice=voices[max(voices)],
        length=prompt.length,
        fitted=prompt.length if form.whole_turns else 'float("inf")',
        count=prompt.turns,
        turns="turn" if prompt.turns == 1 else f"{prompt.turns} turns",
        spaces=list(form.spaces),
        first=listed(form.after_user if form.user_first else []),
        **{name: listed(getattr(form, name)) for name in markup},
        case="no capitals, " * lowercase,
        lower=".lower()" * lowercase,
        caps=", and restores its capitals" * lowercase,
    )
