"""An export's model card. It says only what the run's own files show."""

from stylejax.config.files import Settings, flatten
from stylejax.data.corpora.catalogue import LICENCES
from stylejax.evaluation.report.tables import escape_markdown
from stylejax.methods.base import Port
from stylejax.runs.exports import layout_of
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
and the tokeniser and any re-ranker may list words and phrases from it."""

_UNKNOWN = "not known to stylejax. Check that you may share a model that is made from it"


def model_card(run: Run, settings: Settings, port: Port | None) -> str:
    """`settings` is the run's config as it may be shown."""
    facts = [f"| {name} | {_text(value)} |" for name, value in _facts(run, settings, port).items()]
    parts = [
        f"---\nlibrary_name: {layout_of(port)}\npipeline_tag: text-generation\n"
        "tags:\n- stylejax\n---",
        f"# A dialogue model: {_text(run._method.title)}",
        "Trained with stylejax. `config.yaml` has all of the run's settings.",
        "\n".join(["| Fact | Value |", "|---|---|", *facts]),
        "## Use",
        port.usage if port else _NATIVE_USAGE,
        "## Licences",
        _licences(run, settings),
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
    }
    if run._method.trains:
        facts["Step"] = f"{run.step:,} of {train.steps:,}, in batches of {train.batch_size:,}"
        facts["Seed"] = str(run.config.seed)
    if port and run.voices:
        voice = flat["decode.voice"] or run.voices[0]
        facts["Voice"] = f"{voice}, at strength {run.config.decode.strength:g}"
    if flat.get("model.pretrained"):
        taken = (
            "Started from" if flat.get("model.load_weights", True) else "Tokeniser and sizes from"
        )
        facts[taken] = flat["model.pretrained"]
    if rank := flat.get("model.lora.rank"):
        merged = ", merged into the weights" if port and not port.adapter else ""
        facts["Adapter"] = f"LoRA of rank {rank}{' for each voice' * bool(run.voices)}{merged}"
    facts |= {f"`data.{stream}`": source for stream, source in _sources(run, flat).items()}
    for row in folder.read_log() if folder.log.is_file() else ():
        if row["step"] == run.step and "validation/loss" in row:
            facts["Validation loss, the weighted sum of the terms"] = (
                f"{row['validation/loss']:.4f}"
            )
    versions = folder.manifest().get("versions", {})
    named = [f"{name} {versions[name]}" for name in ("stylejax", "jax") if name in versions]
    return facts | ({"Trained with": ", ".join(named)} if named else {})


def _sources(run: Run, flat: Settings) -> dict[str, str]:
    """By stream, those that it was trained on."""
    streams = [stream for stream in run.config.data.sources if stream != "test"]
    return {it: flat.get(f"data.{it}") or flat[f"data.{it}.source"] for it in streams}


def _licences(run: Run, settings: Settings) -> str:
    flat = flatten(settings)
    terms = {it: LICENCES.get(it, _UNKNOWN) for it in _sources(run, flat).values()}
    if name := flat.get("model.pretrained"):
        named = getattr(getattr(run._method, "backbone", None), "licence", None)
        terms = {name: f"{named}, by its model card" if named else "see its model card"} | terms
    return "\n".join(f"- {_text(source)}: {_text(licence)}." for source, licence in terms.items())


def _text(value: str) -> str:
    return escape_markdown("".join(each if each.isprintable() else " " for each in value))
