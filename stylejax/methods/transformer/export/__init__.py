"""Exports for transformers, PEFT, vLLM and Ollama."""
