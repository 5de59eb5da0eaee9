"""`python -m benchmarks.peer.first_reply EXPORT TEXT`: transformers loads a voice, and replies."""

import sys
from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer

if __name__ == "__main__":
    export, text = sys.argv[1:]
    model: Any = AutoModelForCausalLM.from_pretrained(export)
    tokeniser: Any = AutoTokenizer.from_pretrained(export)
    messages = [{"role": "user", "content": text}]
    prompt = tokeniser.apply_chat_template(
        messages, add_generation_prompt=True, return_tensors="pt"
    )
    reply = model.generate(**prompt)[0, prompt["input_ids"].shape[1] :]
    # `stylejax generate` prints a reply on one line too.
    sys.stdout.write(" ".join(tokeniser.decode(reply, skip_special_tokens=True).split()))
