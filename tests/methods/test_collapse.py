"""Validation warns when the replies do not depend on the context, however they are sampled."""

import jax
import pytest

from cases import sharpened
from stylejax.runs.folder import RunFolder
from stylejax.workflows.prepare import load_corpora
from stylejax.workflows.records import Records


@pytest.mark.parametrize(
    ("method", "noise"), [("latent", "decode.radius=3"), ("s2s", "decode.strategy=sample")]
)
def test_a_model_that_cannot_read_its_context_is_reported(run_of, tmp_path, caplog, method, noise):
    run = sharpened(run_of(method), noise)
    records = Records(RunFolder(tmp_path), 0, run._method, load_corpora(run.config))

    def warned(params):
        caplog.clear()
        records._check_replies_vary(run._snapshot._replace(params=params))
        return "16 contexts get only one reply." in caplog.text

    def deaf(path, leaf):
        return 0 * leaf if "context" in jax.tree_util.keystr(path) else leaf

    assert not warned(run._snapshot.params)
    assert not caplog.text
    assert warned(jax.tree.map_with_path(deaf, run._snapshot.params))
