"""One voice as an ordinary chat model, or as a PEFT adapter."""

import dataclasses
import json
import shlex
from typing import Any

import numpy as np
from tokenizers import Regex, Tokenizer, pre_tokenizers

from stylejax.methods.protocols import BASE, Export
from stylejax.methods.responder import Responder
from stylejax.methods.transformer.export import common, templates
from stylejax.models.transformer import lora
from stylejax.models.transformer.hub import Pretrained
from stylejax.trees import count

_USAGE = """\
In this folder:

```python
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig
{loading}
tokenizer = AutoTokenizer.from_pretrained(".")
messages = [{{"role": "user", "content": "How are you?"}}]
prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
ids = model.generate(**prompt, generation_config=GenerationConfig.from_pretrained("."))
print(tokenizer.decode(ids[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True))
```

It is made for {case}conversations of up to {turns} turns, with no system message of yours.
The chat template adds the one that it was trained with, if any.

With vLLM, as `my-voice`: `{command}`"""

_LOAD_MERGED = '\nmodel = AutoModelForCausalLM.from_pretrained(".")'
_LOAD_ADAPTER = """\
from peft import PeftModel

base = AutoModelForCausalLM.from_pretrained({base}, revision={revision!r}, dtype="float32")
model = PeftModel.from_pretrained(base, ".")"""
_SERVE_ADAPTER = "--tokenizer . --generation-config . --enable-lora --lora-modules my-voice=."

_OLLAMA = "\n\nWith Ollama: `ollama create my-voice`, and then `ollama run my-voice`."
_NO_OLLAMA = "\n\nOllama cannot import it, since its backbone came without a `tokenizer.model`."

# These are the only values that vLLM takes for --max-lora-rank.
_VLLM_RANKS = 8, 16, 32, 64, 128, 256, 320, 512


def merged_model(voice: Responder) -> Export:
    """Returns the chat model that replies as `voice` does, with any adapter merged in."""
    assets, (params, adapter, _, gates) = voice.assets, voice.params
    if adapter:
        adapter = lora.select(adapter, np.asarray(gates[0]))
    files, usage = _text_files(voice), _usage(voice, _LOAD_MERGED, ". --served-model-name my-voice")
    # Ollama reads a SentencePiece vocabulary only from its own file, and garbles it in silence.
    sentencepiece = getattr(assets.prompt.words.tokeniser.model, "byte_fallback", False)
    if sentencepiece:
        source = Pretrained(str(assets.config.model.pretrained), revision=assets.backbone.revision)
        paths = map(source.file, ["tokenizer.model", "added_tokens.json"])
        files |= {path.name: path.read_bytes() for path in paths if path}
    if sentencepiece and "tokenizer.model" not in files:
        usage += _NO_OLLAMA
    elif assets.backbone.config["model_type"] != "gpt2":
        files["Modelfile"], usage = _modelfile(voice), usage + _OLLAMA
        files["tokenizer.json"] = _for_ollama(assets.prompt.words.tokeniser).to_str().encode()
    return common.whole_model(assets, params, adapter, files, usage)


def peft_adapter(voice: Responder, base: str) -> Export:
    """Returns an adapter for the model called `base`, or else for the run's own backbone."""
    backbone, weights, own_base = voice.assets.backbone, voice.params, None
    if not voice.assets.config.model.pretrained:
        unadapted = dataclasses.replace(voice, params=weights._replace(adapter={}))
        base, own_base = BASE, merged_model(unadapted)
    family, gates, files = backbone.family, np.asarray(weights.gates[0]), _text_files(voice)
    adapter, rank = lora.select(weights.adapter, gates), int(np.count_nonzero(gates))
    files["adapter_config.json"] = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": base,
        "revision": backbone.revision,
        "r": rank,
        "lora_alpha": rank,
        "target_modules": sorted({family.names[matrix].rpartition(".")[2] for matrix in adapter}),
        "fan_in_fan_out": family.transposed,
        "inference_mode": True,
    }
    loading = _LOAD_ADAPTER.format(base=json.dumps(base), revision=backbone.revision)
    limit = next((limit for limit in _VLLM_RANKS if limit >= rank), rank)
    usage = _usage(voice, loading, f"{shlex.quote(base)} {_SERVE_ADAPTER} --max-lora-rank {limit}")
    tensors = family.adapter_tensors(adapter)
    return Export(tensors, count(adapter), files, usage, adapter=True, base=own_base)


def _text_files(voice: Responder) -> dict[str, Any]:
    prompt = voice.assets.prompt
    # The template has any beginning-of-text token, so a server must not add a second.
    settings = {"chat_template": templates.jinja_template(prompt), "add_bos_token": False}
    tokeniser = prompt.words.tokeniser
    return common.text_files(tokeniser, voice.decode, voice.rules, **prompt.chat.tokens, **settings)


def _for_ollama(tokeniser: Tokenizer) -> Tokenizer:
    """Returns a tokeniser that gives the same tokens, and whose words Ollama splits nearly alike.

    Ollama recognises a pre-tokeniser only by the pattern of a `Split` step. With GPT-2's, which has
    none, it would read `it's` as three pieces, and the model would then write `it' a`. So a step is
    added that names Qwen2's pattern, the nearest that it knows, and joins the pieces up again.
    """
    from transformers.models.qwen2.tokenization_qwen2 import PRETOKENIZE_REGEX

    own: Any = tokeniser.pre_tokenizer
    is_sequence = isinstance(own, pre_tokenizers.Sequence)
    steps = list(own) if is_sequence else [own]
    if not any(isinstance(step, pre_tokenizers.ByteLevel) and step.use_regex for step in steps):
        return tokeniser
    marked = Tokenizer.from_str(tokeniser.to_str())
    mark = pre_tokenizers.Split(Regex(PRETOKENIZE_REGEX), "contiguous")
    marked.pre_tokenizer = pre_tokenizers.Sequence([mark, *steps])
    return marked


def _modelfile(voice: Responder) -> bytes:
    prompt = voice.assets.prompt
    end = json.dumps(prompt.words.tokeniser.id_to_token(prompt.end), ensure_ascii=False)
    limits = {"repeat_penalty": 1, "num_predict": voice.rules.max_length, "stop": end}
    parameters = {**common.sampling(voice.decode), **limits}
    lines = [f"PARAMETER {name} {value}" for name, value in parameters.items()]
    template = f'TEMPLATE """{templates.go_template(prompt)}"""'
    return "\n".join(["FROM .", template, *lines, ""]).encode()


def _usage(voice: Responder, loading: str, serving: str) -> str:
    case, turns = "lower-case " * voice.assets.config.data.lowercase, voice.assets.prompt.turns
    # vLLM does not read do_sample, and would sample where transformers is greedy.
    sampling = json.dumps(common.sampling(voice.decode))
    command = f"vllm serve {serving} --override-generation-config '{sampling}'"
    return _USAGE.format(loading=loading, case=case, turns=turns, command=command)
