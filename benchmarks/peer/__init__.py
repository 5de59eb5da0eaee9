"""The same work in idiomatic PyTorch. Nothing here imports JAX or stylejax."""
