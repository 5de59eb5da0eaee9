import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from stylejax.models.ngram import NgramModel, balance, ngrams


def test_longer_ngrams_see_the_ends_of_the_text():
    assert ngrams("no, no", [1, 2]) == ["no", ",", "<s> no", "no ,", ", no", "no </s>"]


def test_scores_equal_scikit_learns_own():
    texts = ["pray sit down", "pray come in", "just sit down", "just come in", "just sit in"]
    labels = np.array([1, 1, 0, 0, 0])
    features = CountVectorizer(binary=True).fit_transform(texts)
    expected = LogisticRegression().fit(features, labels).decision_function(features)
    model = NgramModel.fit(LogisticRegression(), [1], texts, labels)
    np.testing.assert_allclose(model.scores(texts), expected, atol=1e-4)


def test_classes_are_cut_to_the_smaller_one():
    texts, styled = balance(list("abcde"), list("XY"))
    assert styled.tolist() == [text.isupper() for text in texts] == [False, False, True, True]
