"""Our BERT and RoBERTa against those of transformers, which needs the `peer` extra."""

import jax
import numpy as np
import pytest
import tokenizers

from stylejax.data.batching.batches import pad
from stylejax.evaluation.metrics.meaning import ENGLISH, Meaning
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


@pytest.mark.parametrize("kind", ["roberta", "xlm-roberta", "bert"])
def test_meaning_matches_a_small_random_model_of_entailment(tmp_path, kind):
    """The labels are in an unusual order, and the last pair is too long for the model."""
    words = ["<s>", "<pad>", "</s>", *map(str, range(297))]
    backend = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({it: at for at, it in enumerate(words)}, "0")
    )
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A </s>",
        pair="<s> $A </s> $B:1 </s>:1" if kind == "bert" else "<s> $A </s> </s> $B </s>",
        special_tokens=[("<s>", 0), ("</s>", 2)],
    )
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend).save_pretrained(tmp_path)
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_attention_heads": 2}
    sizes |= {"vocab_size": 300, "num_hidden_layers": 2, "max_position_embeddings": 18}
    config = transformers.AutoConfig.for_model(
        kind,
        **sizes,
        type_vocab_size=1 + (kind == "bert"),
        initializer_range=0.4,
        id2label=dict(enumerate(["NEUTRAL", "CONTRADICTION", "ENTAILMENT"])),
    )
    torch.manual_seed(0)
    theirs = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    theirs.save_pretrained(tmp_path)
    backend.enable_truncation(18 if kind == "bert" else 16)

    def probabilities(*pair):
        row = backend.encode(*pair)
        logits = theirs(torch.tensor([row.ids]), token_type_ids=torch.tensor([row.type_ids])).logits
        return logits.softmax(-1)[0].tolist()

    sources, rewrites, expected = ["5 6 7", "8", "9 " * 20], ["10 11", "12 13 14 15", "16 " * 9], []
    for pair in zip(sources, rewrites, strict=True):
        (_, denies, entails), (_, denied, entailed) = (
            probabilities(*pair),
            probabilities(*pair[::-1]),
        )
        expected.append(100 * (entails * entailed) ** 0.5 * (1 - max(denies, denied)))
    meaning = Meaning(str(tmp_path))
    assert meaning.score([*sources, "5"], [*rewrites, "5"]) == pytest.approx(
        [*expected, 100], rel=1e-4
    )
    assert meaning.score(["5"], ["5"]) == [100]


@pytest.mark.slow
def test_the_default_model_sees_a_negation_and_not_a_style():
    rewrites = ["I shall return at dusk.", "I shall not return at dusk.", "The tea is cold."]
    kept, *lost = Meaning(ENGLISH).score(["I'll come back at dusk."] * 3, rewrites)
    assert kept > 80 > 5 > max(lost)
