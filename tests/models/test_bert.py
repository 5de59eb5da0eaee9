"""Our BERT against Hugging Face's, which needs the `peer` extra and the model hub."""

import jax
import numpy as np
import pytest

from stylejax.data.batching.batches import pad
from stylejax.models.transformer.encoder import BertClassifier, encode, pretrained_classifier
from stylejax.models.transformer.hub import ENCODERS, Pretrained

torch = pytest.importorskip("torch", reason="PyTorch is not installed: pip install '.[peer]'")
transformers = pytest.importorskip("transformers")

TEXTS = ["Wherefore art thou, my sweet Romeo?", "Hi", "I don't know what you're on about."]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["google-bert/bert-base-cased", "sentence-transformers/all-MiniLM-L6-v2"]
)
def test_states_and_logits_match_on_a_padded_batch(name):
    source = Pretrained(name, kinds=ENCODERS)
    sizes = source.family.architecture(source.config)
    params = pretrained_classifier(source, np.random.default_rng(0))
    rows = [transformers.AutoTokenizer.from_pretrained(name).encode(text) for text in TEXTS]
    batch, capacity = pad(rows, 20), sum(map(len, rows))
    segments = np.tile(np.arange(20) > 1, (3, 1)).astype(int)
    states = jax.jit(
        lambda own: BertClassifier(sizes).apply(own, batch, capacity, segments, method=encode)
    )({"params": params})
    logits = jax.jit(BertClassifier(sizes).apply)({"params": params}, batch)
    theirs = transformers.BertModel.from_pretrained(name).eval().requires_grad_(False)
    for at, row in enumerate(rows):
        ids, types = torch.tensor([row]), torch.tensor(segments[:1, : len(row)])
        expected = theirs(ids, token_type_ids=types)
        np.testing.assert_allclose(
            states[at, : len(row)], expected.last_hidden_state[0].numpy(), atol=1e-3, rtol=0
        )
        logit = theirs(ids).pooler_output[0].numpy() @ params["head"]["kernel"][:, 0]
        assert logits[at] == pytest.approx(logit, abs=1e-3)
