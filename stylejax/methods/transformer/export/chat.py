"""One voice as an ordinary chat model, or as a PEFT adapter."""

import json
import shlex
from typing import TYPE_CHECKING

import numpy as np

from stylejax.methods.base import BASE, Export
from stylejax.methods.transformer.chat import Markup
from stylejax.methods.transformer.export import common, templates
from stylejax.methods.transformer.prompts import template_format
from stylejax.models.transformer import lora
from stylejax.models.transformer.hub import Pretrained
from stylejax.trees import count

if TYPE_CHECKING:
    from stylejax.methods.transformer.voice.base import ChatMethod, Speaker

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

With vLLM, as `my-voice`: `vllm serve {serving} --override-generation-config '{sampling}'`"""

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


def merged_model(method: "ChatMethod", speaker: "Speaker") -> Export:
    """Returns a chat model whose weights have any adapter added in."""
    backbone, (params, adapter, _, gates) = method.backbone, speaker.weights
    if adapter:
        adapter = lora.select(adapter, np.asarray(gates[0]))
    markup = _markup(speaker)
    files = _text_files(method, speaker, markup)
    usage = _usage(method, _LOAD_MERGED, ". --served-model-name my-voice")
    # Ollama reads a SentencePiece vocabulary only from its own file, and garbles it in silence.
    sentencepiece = getattr(speaker.prompt.words.tokeniser.model, "byte_fallback", False)
    if sentencepiece:
        source = Pretrained(str(method.config.model.pretrained), revision=backbone.revision)
        paths = map(source.file, ["tokenizer.model", "added_tokens.json"])
        files |= {path.name: path.read_bytes() for path in paths if path}
    if sentencepiece and "tokenizer.model" not in files:
        usage += _NO_OLLAMA
    elif backbone.config["model_type"] != "gpt2":
        files["Modelfile"], usage = _modelfile(method, markup), usage + _OLLAMA
    return common.whole_model(
        backbone, params, adapter, files, usage, **common.end_ids(method.rules.end)
    )


def peft_adapter(method: "ChatMethod", speaker: "Speaker", base: str) -> Export:
    """Returns an adapter for the model called `base`, or else for the run's own backbone."""
    backbone, weights, own_base = method.backbone, speaker.weights, None
    if not method.freezes:
        base = BASE
        own_base = merged_model(method, speaker._replace(weights=weights._replace(adapter={})))
    family, gates = backbone.family, np.asarray(weights.gates[0])
    adapter, rank = lora.select(weights.adapter, gates), int(np.count_nonzero(gates))
    settings = {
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
    files = _text_files(method, speaker, _markup(speaker))
    files["adapter_config.json"] = common.as_json(settings)
    loading = _LOAD_ADAPTER.format(base=json.dumps(base), revision=backbone.revision)
    limit = next((limit for limit in _VLLM_RANKS if limit >= rank), rank)
    usage = _usage(method, loading, f"{shlex.quote(base)} {_SERVE_ADAPTER} --max-lora-rank {limit}")
    tensors = family.adapter_tensors(adapter)
    return Export(tensors, count(adapter), files, usage, adapter=True, base=own_base)


def _markup(speaker: "Speaker") -> Markup:
    """Returns the text of the speaker's prompt format."""
    markup, form = speaker.chat.markup(), speaker.prompt.format
    tokeniser, inline = speaker.prompt.words.tokeniser, speaker.prompt.words.inline
    if list(form.opening) == template_format(speaker.chat, tokeniser, inline)[0].opening:
        return markup
    # The template now opens otherwise than in training, as with a date, so the saved tokens decide.
    openings = [[*form.opening, *role] for role in (form.before_model, form.before_user)]
    model_first, user_first = tokeniser.decode_batch(openings, skip_special_tokens=False)
    return markup._replace(model_first=model_first, user_first=user_first)


def _text_files(method: "ChatMethod", speaker: "Speaker", markup: Markup) -> dict[str, bytes]:
    template = templates.jinja_template(speaker.chat, markup)
    # The template has any beginning-of-text token, so a server must not add a second.
    settings = speaker.chat.tokens | {"chat_template": template, "add_bos_token": False}
    tokeniser = speaker.prompt.words.tokeniser
    return common.text_files(tokeniser, method.config.decode, method.rules, **settings)


def _modelfile(method: "ChatMethod", markup: Markup) -> bytes:
    end = method.prompt.words.tokeniser.id_to_token(method.rules.end)
    parameters = {
        **common.sampling(method.config.decode),
        "repeat_penalty": 1,
        "num_predict": method.rules.max_length,
        "stop": json.dumps(end, ensure_ascii=False),
    }
    lines = [f"PARAMETER {name} {value}" for name, value in parameters.items()]
    template = f'TEMPLATE """{templates.go_template(markup)}"""'
    return "\n".join(["FROM .", template, *lines, ""]).encode()


def _usage(method: "ChatMethod", loading: str, serving: str) -> str:
    return _USAGE.format(
        loading=loading,
        case="lower-case " if method.config.data.lowercase else "",
        turns=method.config.model.context_turns,
        serving=serving,
        # vLLM does not read do_sample, and would sample where transformers is greedy.
        sampling=json.dumps(common.sampling(method.config.decode)),
    )
