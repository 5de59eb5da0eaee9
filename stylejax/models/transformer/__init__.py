"""One block and one stack of them. `gpt2`, `llama` and `bert` say what differs."""
