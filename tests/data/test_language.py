"""Text in other languages than English: detection, sentences, words and names."""

import pytest

from stylejax.data.text.clauses import sentences
from stylejax.data.text.language import detect

GERMAN = [
    "Am 3. Mai kam z. B. Dr. Meier.",
    "Es war sein 21. Geburtstag.",
    "Die Ziege wurde 7.",
    "Hast du sie gefüttert?",
]
FRENCH = ["M. Dupont est là.", "As-tu nourri la chèvre ?", "Elle s'est servie toute seule."]
CHINESE = ["雨停了，她走到门口。", "他没有说话——真的吗？", "帽子已经不见了！"]
JAPANESE = ["雨が止んだ。", "彼女は外に出た！"]
HINDI = ["बारिश रुक गई।", "क्या हुआ?", "वह बाहर गई।"]
UKRAINIAN = ["Це моя сімʼя.", "Ми їдемо додому."]
ENGLISH = ["'Twas not me.", "Why? I asked.", "Good! said Dr. Watson."]
TEXTS = {
    "de": GERMAN,
    "fr": FRENCH,
    "zh": CHINESE,
    "ja": JAPANESE,
    "hi": HINDI,
    "uk": UKRAINIAN,
    "en": ENGLISH,
}


@pytest.mark.parametrize("language", TEXTS)
def test_a_few_sentences_show_their_language(language):
    assert detect(iter(TEXTS[language])) == language


@pytest.mark.parametrize(
    "texts",
    [[], ["123 😀"], ["Hello again."], ["yes", "no"], ["haha ok", "lol", "omw", "nah bro", "wyd"]],
)
def test_too_little_to_tell_is_english(texts):
    assert detect(texts) == "en"


def test_an_english_licence_does_not_hide_a_german_book():
    licence = "You may copy this book and give it away under the terms of this licence. " * 300
    assert detect([licence, " ".join(GERMAN * 2000)]) == "de"


@pytest.mark.parametrize("language", TEXTS)
def test_a_paragraph_is_split_by_the_rules_of_its_language(language):
    paragraph = ("" if language in ("zh", "ja") else " ").join(TEXTS[language])
    assert sentences(paragraph, language) == TEXTS[language]
