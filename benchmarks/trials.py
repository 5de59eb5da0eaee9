"""The benchmark's rows. Those of one trial share a worker of ours."""

import contextlib
import dataclasses
import itertools
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import flops
from benchmarks.exchange import Recipe, Rows
from benchmarks.race import OURS, Result, race, together
from benchmarks.sizes import SORTED_STEPS, SUPERVISED_STEPS, Size
from benchmarks.worker import Command, Worker

_SUPERVISED = {"weights": f"{SUPERVISED_STEPS} supervised steps"}

_GREETINGS = "Hello, how are you?", "Where are you going?", "What do you think of the weather?"

Results = dict[str, Result]


@dataclasses.dataclass
class Trial:
    """`kept` outlasts the benchmark. `scratch`, and the workers on `stack`, end with the trial.

    `checkout` is that of an earlier commit, to be raced as well.
    """

    names: list[str]
    size: Size
    repeats: int
    overrides: list[str]
    kept: Path
    scratch: Path
    stack: contextlib.ExitStack
    checkout: Path | None = None

    @property
    def weights(self) -> Path:
        return self.scratch / "weights.npz"

    @property
    def export(self) -> Path:
        return self.scratch / "export"

    def ours(self, kind: str) -> Worker:
        return self.stack.enter_context(Worker(f"benchmarks.ours:{kind}"))

    def earlier(self, kind: str) -> Worker | None:
        if not self.checkout:
            return None
        return self.stack.enter_context(Worker(f"benchmarks.ours:{kind}", self.checkout))

    def peer(self, kind: str, ours: Worker, spec: Any, *options: Any) -> Worker:
        peer = self.stack.enter_context(Worker(f"benchmarks.peer.{kind}"))
        if (theirs := peer.match_settings()) != (own := ours.platform()[0]):
            raise RuntimeError(f"JAX would use the {own} and PyTorch the {theirs}.")
        peer.open(spec, self.export if kind.startswith("generate") else self.weights, *options)
        return peer

    @property
    def earlier_weights(self) -> Path:
        return self.scratch / "earlier.npz"

    def pretrain(self, recipe: Recipe, name: str) -> Path:
        """Returns a finished run. Any earlier commit trains it, since it could not open ours."""
        folder = self.kept / (f"{name}-{self.checkout.name}" if self.checkout else name)
        if self.checkout:
            with Worker("benchmarks.ours:Side", self.checkout) as worker:
                worker.pretrain(recipe, folder, self.earlier_weights, self.scratch / f"{name}-old")
        with Worker("benchmarks.ours:Side") as worker:
            if self.checkout:
                worker.hand_over(folder, self.weights, self.export)
            else:
                worker.pretrain(recipe, folder, self.weights, self.export)
        return folder

    def pretrain_voice(self) -> Path:
        """Returns a finished `voice` run of this commit, whichever other is raced."""
        return dataclasses.replace(self, checkout=None).pretrain(self.size.voice, "voice")

    def generators(self, folder: Path) -> tuple[Worker, Worker, Worker | None]:
        """Returns our side, the peer and any earlier commit, each with that run open."""
        ours, keys = self.ours("Generator"), [key for key in self.overrides if "decode." in key]
        if earlier := self.earlier("Generator"):
            earlier.open_trained(folder, [])
        return ours, self.peer("generate:Generator", ours, ours.open_trained(folder, keys)), earlier

    def lora(self) -> Recipe:
        backbone = self.size.backbone or str(self.kept / "backbone")
        if not (self.size.backbone or Path(backbone).exists()):
            self.pretrain_voice()
            self.export.rename(backbone)
        return self.size.lora(backbone)


def latent_train(trial: Trial) -> Results:
    ours, size = trial.ours("Trainer"), trial.size
    spec = ours.open(size.latent.plus(*trial.overrides), trial.scratch / "run", trial.weights)
    if earlier := trial.earlier("Trainer"):
        earlier.open(size.latent, trial.scratch / "earlier", trial.earlier_weights)
    peers = {
        name: trial.peer("latent_train:Trainer", ours, spec, name == "latent-train-packed")
        for name in trial.names
    }
    record = race(ours, peers, itertools.count(1), trial.repeats, earlier=earlier)
    results = {name: record.result(name) | _resources(ours, peer) for name, peer in peers.items()}
    useful = sum(flops.latent_step(spec, ours.inputs(step)) for step in record.jobs)
    rate = useful / sum(record.seconds(OURS))
    fastest = min(side.matmul_seconds(size.matmul) for side in (ours, peers[trial.names[0]]))
    limit = 2 * size.matmul**3 / fastest
    extra = {"useful_flops": rate, "matmul_flops": limit, "matmul_share": rate / limit}
    return {name: result | extra | {"weights": "random"} for name, result in results.items()}


def latent_generate(trial: Trial) -> Results:
    ours, count = trial.ours("Generator"), trial.size.latent_contexts
    recipe = trial.size.latent.plus(*trial.overrides)
    spec = ours.open_random(recipe, trial.scratch / "run", trial.weights)
    peer = trial.peer("latent_generate:Generator", ours, spec)
    bias, length = peer.calibrate(ours.inputs((0, count)), ours.mean_length())
    ours.set_end_bias(spec["tokens"]["end"], bias)
    if earlier := trial.earlier("Generator"):
        earlier.open_random(recipe, trial.scratch / "earlier", trial.earlier_weights)
        earlier.set_end_bias(spec["tokens"]["end"], bias)
    label = "random, with no output bias but the end token's, set for the corpus's reply length"
    extra = _generate(ours, peer, count, trial.repeats, earlier) | {"candidate_length": length}
    return {"latent-generate": extra | _resources(ours, peer) | {"weights": label}}


def gpt2_generate(trial: Trial) -> Results:
    ours, peer, earlier = trial.generators(trial.pretrain(trial.size.prefix_pretraining, "prefix"))
    results = {}
    # A small batch's time hangs on its one longest reply, so it takes more of them to average.
    for count, batches in ((10, 4 * trial.repeats), (64, trial.repeats)):
        if {name := f"gpt2-generate-{count}", "gpt2-generate"}.intersection(trial.names):
            results[name] = _generate(ours, peer, count, batches, earlier) | _resources(ours, peer)
    results["gpt2-generate"] = together(list(results.values())) | _resources(ours, peer)
    return {name: results[name] | _SUPERVISED for name in trial.names}


def llama_generate(trial: Trial) -> Results:
    (ours, peer, earlier), results = trial.generators(trial.pretrain(trial.lora(), "lora")), {}
    for count, batches in ((1, 8 * trial.repeats), (10, 2 * trial.repeats), (64, trial.repeats)):
        if {name := f"llama-generate-{count}", "llama-generate"}.intersection(trial.names):
            results[name] = _generate(ours, peer, count, batches, earlier) | _resources(ours, peer)
    if "llama-generate" in trial.names:
        results["llama-generate"] = together(list(results.values())) | _resources(ours, peer)
    if (name := "llama-generate-ollama") in trial.names:
        from benchmarks.peer.ollama import serve

        with serve(ours.spec(), trial.export, trial.scratch) as ollama:
            results[name] = _generate(ours, ollama, 1, 8 * trial.repeats) | _resources(ours, None)
    return {name: results[name] | _SUPERVISED for name in trial.names}


def llama_generate_long(trial: Trial) -> Results:
    size, ours = trial.size, trial.ours("LongGenerator")
    recipe = size.lora(size.long_backbone) if size.long_backbone else trial.lora()
    spec = ours.open_untrained(
        recipe.plus(*size.long_lengths, *trial.overrides), trial.scratch / "run"
    )
    ours.export(trial.export)
    peer = trial.peer("generate:Generator", ours, spec)
    result = _generate(ours, peer, 16, trial.repeats) | _resources(ours, peer)
    return {"llama-generate-long": result | {"weights": "pretrained"}}


def first_reply(trial: Trial) -> Results:
    """The warm-up fills our compile cache, and the disk's for both."""
    run, python = trial.pretrain_voice().resolve(), Path(sys.executable)
    ours = Command(python.with_name("stylejax"), "generate", run)
    peer = Command(python, "-m", "benchmarks.peer.first_reply", trial.export.resolve())
    record = race(ours, {"peer": peer}, itertools.cycle(_GREETINGS), 3 * trial.repeats)
    pairs = zip(*record.laps.values(), strict=True)
    same = statistics.fmean(own.result == theirs.result for own, theirs in pairs)
    return {"first-reply": record.result("peer") | {"same_replies": same}}


def lora_train(trial: Trial) -> Results:
    recipe, ours = trial.lora().plus(*trial.overrides), trial.ours("SortingTrainer")
    spec = ours.open(recipe, trial.scratch / "run", trial.weights)
    peer = trial.peer("lora_train:Trainer", ours, spec)
    if earlier := trial.earlier("Trainer"):
        earlier.open(recipe, trial.scratch / "earlier", trial.earlier_weights)
    record = race(ours, {"peer": peer}, itertools.count(1), trial.repeats, SORTED_STEPS, earlier)
    return {
        "lora-train": record.result("peer") | _resources(ours, peer) | {"weights": "pretrained"}
    }


def mpdl_train(trial: Trial, *overrides: str) -> Results:
    trial.pretrain(trial.size.pretraining, "cross")
    ours, recipe = trial.ours("Trainer"), trial.size.mpdl.plus(*trial.overrides, *overrides)
    spec = ours.open(recipe, trial.scratch / "run", trial.weights)
    # Fewer steps than share their rollouts would time either all of that cost or none.
    block = spec["train"].get("rollout_steps", 1)
    peer = trial.peer("mpdl_train:Trainer", ours, spec)
    if earlier := trial.earlier("Trainer"):
        earlier.open(recipe, trial.scratch / "earlier", trial.earlier_weights)
    record = race(ours, {"peer": peer}, itertools.count(1), trial.repeats, block, earlier)
    result = record.result("peer") | _resources(ours, peer)

    def length(rollouts: list[Rows]) -> float:
        rows = [row for step in rollouts for some in step.values() for row in some]
        return statistics.fmean(len(row) - row.count(spec["tokens"]["end"]) for row in rows)

    result["ours_length"] = length(ours.rollouts(record.jobs[:3]))
    result["peer_length"] = length([lap.result for lap in record.laps["peer"][:3]])
    return {trial.names[0]: result | _SUPERVISED}


def mpdl_train_ahead(trial: Trial) -> Results:
    return mpdl_train(trial, "train.rollout_steps=8")


def _generate(
    ours: Worker, peer: Any, count: int, batches: int, earlier: Worker | None = None
) -> Result:
    jobs = ((batch, count) for batch in itertools.count())
    record = race(ours, {"peer": peer}, jobs, batches, earlier=earlier)
    own, theirs = (
        [it for lap in record.laps[side] for it in lap.result] for side in (OURS, "peer")
    )
    return record.result("peer") | {
        "contexts": count,
        "ours_length": ours.mean_length(own),
        "peer_length": ours.mean_length(ours.texts(theirs)),
        "corpus_length": ours.mean_length(),
    }


def _resources(ours: Worker, peer: Worker | None) -> Result:
    """`peer` is None if it is no process of ours."""
    memory = {"peer_peak_gib": peer.peak_gib()} if peer else {}
    return {"ours_peak_gib": ours.peak_gib(), "device": ours.platform()[1]} | memory


TRIALS: dict[Callable[[Trial], Results], list[str]] = {
    latent_train: ["latent-train-padded", "latent-train-packed"],
    latent_generate: ["latent-generate"],
    gpt2_generate: ["gpt2-generate-10", "gpt2-generate-64", "gpt2-generate"],
    llama_generate: [
        *(f"llama-generate-{each}" for each in (1, 10, 64, "ollama")),
        "llama-generate",
    ],
    llama_generate_long: ["llama-generate-long"],
    first_reply: ["first-reply"],
    lora_train: ["lora-train"],
    mpdl_train: ["mpdl-train"],
    mpdl_train_ahead: ["mpdl-train-ahead"],
}
