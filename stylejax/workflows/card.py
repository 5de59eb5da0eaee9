"""An export's model card. It says only what the run's own files show."""

import json

from stylejax.config.files import Settings, flatten
from stylejax.data.loader import TRAINING_STREAMS
from stylejax.evaluation.report.tables import escape_markdown
from stylejax.methods.base import Port
from stylejax.runs.exports import NATIVE, PORTED
from stylejax.runs.folder import RunFolder
from stylejax.runs.run import Run

_NATIVE_USAGE = """\
With stylejax installed, in this folder: `stylejax chat .`, or

```python
import stylejax

print(stylejax.load(".").respond(["How are you?"])[0])
```

`model.safetensors` has the Flax parameters, each named by its path. `export.json` has any
statistics of the style corpus that replies need."""

_LIMITS = """\
This card has no measure of the replies' quality or safety. The model can repeat its training text,
and the tokeniser and any re-ranker may list words and phrases from it. The corpora and any
pretrained model keep their own terms."""


def model_card(run: Run, settings: Settings, port: Port | None) -> str:
    """`settings` is the run's config as it may be shown."""
    facts = [f"| {name} | {_text(value)} |" for name, value in _facts(run, settings, port).items()]
    parts = [
        f"---\nlibrary_name: {PORTED if port else NATIVE}\npipeline_tag: text-generation\n"
        "tags:\n- stylejax\n---",
        f"# A dialogue model: {_text(run._method.title)}",
        "Trained with stylejax. `config.yaml` has all of the run's settings.",
        "\n".join(["| Fact | Value |", "|---|---|", *facts]),
        "## Use",
        port.usage if port else _NATIVE_USAGE,
        "## Limits",
        _LIMITS,
    ]
    return "\n\n".join(parts) + "\n"


def _facts(run: Run, settings: Settings, port: Port | None) -> dict[str, str]:
    folder, flat, train = RunFolder(run.path), flatten(settings), run.config.train
    count = sum(each.size for each in port.tensors.values()) if port else run._count_parameters()
    facts = {
        "Method": run.config.method,
        "Parameters": f"{count:,}",
        "Step": f"{run.step:,} of {train.steps:,}, in batches of {train.batch_size:,}",
        "Seed": str(run.config.seed),
    }
    if flat.get("model.pretrained"):
        taken = "Started from" if flat.get("model.load_weights") else "Tokeniser and sizes from"
        facts[taken] = flat["model.pretrained"]
    if rank := flat.get("model.lora.rank"):
        facts["Adapter"] = f"LoRA of rank {rank}" + (", merged into the weights" if port else "")
    for stream in TRAINING_STREAMS:
        if source := flat.get(f"data.{stream}"):
            facts[f"`data.{stream}`"] = source if isinstance(source, str) else json.dumps(source)
    for row in folder.read_log() if folder.log.is_file() else ():
        if row["step"] == run.step and "validation/loss" in row:
            facts["Validation loss, the weighted sum of the terms"] = (
                f"{row['validation/loss']:.4f}"
            )
    versions = folder.manifest().get("versions", {})
    named = [f"{name} {versions[name]}" for name in ("stylejax", "jax") if name in versions]
    return facts | ({"Trained with": ", ".join(named)} if named else {})


def _text(value: str) -> str:
    return escape_markdown("".join(each if each.isprintable() else " " for each in value))
