"""stylejax beside PyTorch, on the same batches and weights. `make bench` runs it."""
