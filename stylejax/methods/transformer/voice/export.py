"""One voice as an ordinary chat model, or as a PEFT adapter."""

import json

from stylejax.decoding.search import Rules
from stylejax.methods.base import Port
from stylejax.methods.transformer.export import as_files, generation_config
from stylejax.methods.transformer.prompts import Prompt
from stylejax.methods.transformer.voice.chat import Chat, ollama_template
from stylejax.methods.transformer.voice.config import ChatConfig
from stylejax.models.transformer.backbone import Backbone
from stylejax.trees import Tree

_USAGE = """\
In this folder:

```python
{loading}
tokenizer = AutoTokenizer.from_pretrained(".")
messages = [{{"role": "user", "content": "How are you?"}}]
prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
ids = model.generate(**prompt, generation_config=GenerationConfig.from_pretrained("."))
print(tokenizer.decode(ids[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True))
```

It is made for {case}conversations of up to {turns} turns, with no system message of yours."""

_IMPORTS = "from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig\n"
_MERGED = _IMPORTS + '\nmodel = AutoModelForCausalLM.from_pretrained(".")'
_ADAPTED = f"""\
from peft import PeftModel
{_IMPORTS}
base = AutoModelForCausalLM.from_pretrained(%s, dtype="float32")
model = PeftModel.from_pretrained(base, ".")"""

_OLLAMA = "\n\nWith Ollama: `ollama create my-voice`, and then `ollama run my-voice`."


def merged(
    config: ChatConfig, backbone: Backbone, chat: Chat, prompt: Prompt, rules: Rules, params: Tree
) -> Port:
    ends = dict.fromkeys(["eos_token_id", "pad_token_id"], prompt.end)
    files = _companions(config, chat, prompt, rules)
    files |= as_files({"config.json": backbone.exported_config() | ends})
    usage = _usage(config, _MERGED)
    # Ollama does not import GPT-2.
    if backbone.architecture.rotary:
        files["Modelfile"], usage = _modelfile(config, prompt), usage + _OLLAMA
    return Port(backbone.family.tensors(params, backbone.architecture), files, usage)


def adapter(
    config: ChatConfig,
    backbone: Backbone,
    chat: Chat,
    prompt: Prompt,
    rules: Rules,
    params: Tree,
    base: str,
) -> Port:
    """`base` is the name or folder of the model that it adapts."""
    family, rank = backbone.family, params["blocks"]["output"]["b"].shape[1]
    modules = [it for dense in params["blocks"] for it in family.names[f"blocks/{dense}"]]
    settings = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": base,
        "revision": backbone.revision,
        "r": rank,
        "lora_alpha": rank,
        "target_modules": sorted({module.rpartition(".")[2] for module in modules}),
        "fan_in_fan_out": not family.transposed,
        "inference_mode": True,
    }
    files = _companions(config, chat, prompt, rules) | as_files({"adapter_config.json": settings})
    revision = f", revision={json.dumps(backbone.revision)}" * bool(backbone.revision)
    usage = _usage(config, _ADAPTED % (json.dumps(base) + revision))
    return Port(family.adapter_tensors(params, backbone.architecture), files, usage, adapter=True)


def _companions(config: ChatConfig, chat: Chat, prompt: Prompt, rules: Rules) -> dict[str, str]:
    """The files that say how to prompt the model, and how to decode."""
    tokeniser, end = prompt.words.tokeniser, prompt.end
    settings = {
        "generation_config.json": generation_config(config.decode, rules),
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            **{"eos_token": tokeniser.id_to_token(end), "pad_token": tokeniser.id_to_token(end)},
            **chat.tokens,
            "chat_template": chat.template,
            "model_input_names": ["input_ids", "attention_mask"],
            "padding_side": "left",
            "clean_up_tokenization_spaces": False,
        },
    }
    return as_files(settings) | {"tokenizer.json": tokeniser.to_str()}


def _modelfile(config: ChatConfig, prompt: Prompt) -> str:
    decode = config.decode
    parameters = {
        "temperature": decode.temperature if decode.strategy == "sample" else 0,
        "top_k": decode.top_k or 0,
        "top_p": decode.top_p,
        "repeat_penalty": 1,
        "num_predict": decode.max_length,
        "stop": json.dumps(prompt.words.tokeniser.id_to_token(prompt.end), ensure_ascii=False),
    }
    template = ollama_template(prompt.format, prompt.words)
    lines = [f"PARAMETER {name} {value}" for name, value in parameters.items()]
    return "\n".join(["FROM .", f'TEMPLATE """{template}"""', *lines, ""])


def _usage(config: ChatConfig, loading: str) -> str:
    case = "lower-case " * config.data.lowercase
    return _USAGE.format(loading=loading, case=case, turns=config.model.context_turns)
