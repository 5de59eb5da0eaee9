"""Our BERT against Hugging Face's, which needs the `peer` extra and the model hub."""

import jax
import numpy as np
import pytest

from stylejax.data.batching.batches import pad
from stylejax.models.transformer import bert
from stylejax.models.transformer.encoder import Bert, BertClassifier

torch = pytest.importorskip("torch", reason="PyTorch is not installed: pip install '.[peer]'")
transformers = pytest.importorskip("transformers")

TEXTS = ["Wherefore art thou, my sweet Romeo?", "Hi", "I don't know what you're on about."]


@pytest.mark.parametrize(
    "name", ["google-bert/bert-base-cased", "sentence-transformers/all-MiniLM-L6-v2"]
)
def test_states_and_logits_match_on_a_padded_batch(name):
    sizes = bert.load_architecture(name)
    params = bert.load_weights(name, sizes, np.random.default_rng(0))
    rows = [transformers.AutoTokenizer.from_pretrained(name).encode(text) for text in TEXTS]
    batch, capacity = pad(rows, 20), sum(map(len, rows))
    states = jax.jit(Bert(sizes).apply, static_argnums=2)(
        {"params": params["bert"]}, batch, capacity
    )
    logits = jax.jit(BertClassifier(sizes).apply)({"params": params}, batch)
    theirs = transformers.BertModel.from_pretrained(name).eval().requires_grad_(False)
    for at, row in enumerate(rows):
        expected = theirs(torch.tensor([row]))
        np.testing.assert_allclose(
            states[at, : len(row)], expected.last_hidden_state[0].numpy(), atol=1e-3, rtol=0
        )
        logit = expected.pooler_output[0].numpy() @ params["head"]["kernel"][:, 0]
        assert logits[at] == pytest.approx(logit, abs=1e-3)
