"""`stylejax export`."""

from pathlib import Path
from typing import Any

import click

from stylejax.cli import options, terminal


@click.command(cls=terminal.Command)
@click.argument("run")
@click.argument("out", metavar="DIR", type=options.PATH)
@options.voice
@options.strength
@click.option("--adapter", is_flag=True, help="Write a voice as a PEFT adapter, unmerged.")
@click.option("--native", is_flag=True, help="Use stylejax's own layout, whatever the model.")
@click.option("--name-sources", is_flag=True, help="Name your files and speakers in the export.")
@options.opening
@options.as_json
def export(run: str, out: Path, as_json: bool, **others: Any) -> None:
    """Write RUN's weights as safetensors, with a model card, into a new or empty DIR.

    A voice becomes a chat model for transformers and Ollama. A prefix-conditioned mpdl or gpt2-s2s
    run becomes a model that transformers loads.
    """
    from stylejax.workflows import export as workflow

    written = workflow.export(run, out, **others)
    step, layout = written["step"], written["layout"]
    lines = [f"{out} has step {step}, for {layout}. Its README.md says how to load it."]
    if len(written["voices"]) > 1:
        lines.append(f"It holds the voices {', '.join(written['voices'])}.")
    if written["quoted"]:
        lines.append("Anyone who has it can read these lines of your text, which it quotes:")
    terminal.show_result(written, "\n  ".join(["\n".join(lines), *written["quoted"]]), as_json)
