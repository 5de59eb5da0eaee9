"""Ollama on loopback, greedily, with our export of a Llama model in float32."""

import contextlib
import json
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import gguf
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from benchmarks import machine
from benchmarks.exchange import Spec, Timed, Tokens

_PATIENCE = 30


class Ollama:
    def __init__(self, address: str, tokeniser: Tokenizer, length: int) -> None:
        self._address, self._tokeniser, self._length = address, tokeniser, length

    def run(self, prompts: Tokens) -> Timed:
        options = {"temperature": 0, "repeat_penalty": 1, "num_predict": self._length}
        options |= {"num_thread": machine.threads(), "num_ctx": 256}
        began, replies = time.perf_counter(), []
        for prompt in prompts:
            text = self._tokeniser.decode(prompt, skip_special_tokens=False)
            body = {
                "model": "peer",
                "prompt": text,
                "raw": True,
                "stream": False,
                "options": options,
            }
            url = f"http://{self._address}/api/generate"
            with urllib.request.urlopen(url, json.dumps(body).encode()) as answer:
                replies.append(self._tokeniser.encode(json.load(answer)["response"]).ids)
        return Timed(time.perf_counter() - began, replies)


@contextlib.contextmanager
def serve(spec: Spec, export: Path, scratch: Path) -> Iterator[Ollama]:
    _write_gguf(export, scratch / "model.gguf")
    (scratch / "Modelfile").write_text("FROM ./model.gguf\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    settings = {"OLLAMA_HOST": f"{host}:{port}", "OLLAMA_NO_CLOUD": "1", "HOME": str(scratch)}
    env = os.environ | settings | {"OLLAMA_MODELS": str(scratch / "models")}
    with subprocess.Popen(
        ["ollama", "serve"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(_PATIENCE):
                with contextlib.suppress(OSError), socket.create_connection((host, port)):
                    break
                time.sleep(1)
            subprocess.run(
                ["ollama", "create", "peer"], env=env, cwd=scratch, check=True, capture_output=True
            )
            tokeniser = Tokenizer.from_file(str(export / "tokenizer.json"))
            yield Ollama(settings["OLLAMA_HOST"], tokeniser, spec["model"]["length"])
        finally:
            server.terminate()


def _write_gguf(export: Path, path: Path) -> None:
    """Ollama's own import of safetensors would round the weights to 16 bits."""
    config, tokens = (
        json.loads((export / f"{it}.json").read_bytes()) for it in ("config", "tokenizer")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    file = gguf.GGUFWriter(path, "llama")
    file.add_file_type(gguf.LlamaFileType.ALL_F32)
    file.add_block_count(config["num_hidden_layers"])
    file.add_context_length(config["max_position_embeddings"])
    file.add_embedding_length(config["hidden_size"])
    file.add_feed_forward_length(config["intermediate_size"])
    file.add_head_count(heads["q_proj"])
    file.add_head_count_kv(heads["k_proj"])
    file.add_layer_norm_rms_eps(config["rms_norm_eps"])
    file.add_rope_freq_base(config["rope_theta"])
    special = {token["content"]: token["id"] for token in tokens["added_tokens"]}
    ids = tokens["model"]["vocab"] | special
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(words := sorted(ids, key=ids.__getitem__))
    file.add_token_types(
        [gguf.TokenType.CONTROL if it in special else gguf.TokenType.NORMAL for it in words]
    )
    file.add_token_merges([" ".join(pair) for pair in tokens["model"]["merges"]])
    file.add_eos_token_id(config["eos_token_id"])
    file.add_add_bos_token(False)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(export / "model.safetensors").items():
        # There a rotary pair is two neighbours, and in transformers one of each half.
        if count := heads.get(name.split(".")[-2]):
            tensor = (
                tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            )
        file.add_tensor(str(names.get_name(name, try_suffixes=[".weight"])), tensor)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()
