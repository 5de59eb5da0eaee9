"""Text in other languages than English: detection, sentences, words and names."""

import json

import pytest

from stylejax.data.text.casing import capitalise, learn_capitals
from stylejax.data.text.clauses import fit_length, sentences, whole_sentences
from stylejax.data.text.language import detect
from stylejax.data.text.spacing import join, split
from stylejax.data.tokenisers.words import UNKNOWN, Vocabulary
from stylejax.evaluation.metrics.protocols import plain_words
from stylejax.methods.transformer.voice.speech import impersonal, most_typical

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


def characters(texts):
    return list(map(len, texts))


@pytest.mark.parametrize("language", ["de", "fr", "zh", "hi"])
def test_a_long_text_is_cut_only_where_its_sentences_end(language):
    texts, space = TEXTS[language], "" if language == "zh" else " "
    paragraph, limit = space.join(texts), max(map(len, texts))
    parts = fit_length([paragraph], characters, limit, language=language).texts
    assert space.join(parts) == paragraph
    assert all(part.endswith(tuple(texts)) for part in parts)
    assert whole_sentences(paragraph[:-3], language) == space.join(texts[:-1])
    assert whole_sentences(paragraph[:-3], None) == space.join(texts[:-1])


def test_english_conjunctions_end_no_german_clause():
    text = "Er kam am 3. Mai, so this Lied es sagt"
    assert whole_sentences(text, "de") == text
    assert whole_sentences(text) == "Er kam am 3."


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("zh", "雨停了，去New York吧。", [*"雨停了，去", "New", " York", *"吧。"]),
        ("ja", "コーヒーを 2杯。", [*"コーヒーを", " 2", *"杯。"]),
        ("th", "กินข้าว ดี", ["กิ", "น", "ข้", "า", "ว", " ดี"]),
        ("hi", "बारिश रुक गई।", ["बारिश", "रुक", "गई", "।"]),
    ],
)
def test_a_language_without_spaces_has_a_token_for_each_character(language, text, tokens):
    assert split(text, language) == tokens
    assert join(tokens, language) == text


def test_a_chinese_vocabulary_writes_new_sentences_and_remembers_its_language(tmp_path):
    fitted = Vocabulary.fit([*CHINESE, "去new york。"], 99, {"york": "York"}, "zh")
    fitted.save(tmp_path / "vocabulary.json")
    vocabulary = Vocabulary.load(tmp_path / "vocabulary.json")
    ids = vocabulary.encode("他走了，她去new york。")
    assert UNKNOWN not in ids
    assert vocabulary.decode(ids) == "他走了，她去new York。"


def test_a_vocabulary_that_was_saved_without_a_language_keeps_its_tokens(tmp_path):
    saved = {"words": ["<start>", "<end>", "<unknown>", "<turn>", "雨停了", "好"], "capitals": None}
    (tmp_path / "vocabulary.json").write_text(json.dumps(saved))
    vocabulary = Vocabulary.load(tmp_path / "vocabulary.json")
    assert vocabulary.encode("雨停了 好") == [4, 5]
    assert vocabulary.decode([4, 5]) == "雨停了 好"


def test_only_english_gives_the_word_i_a_capital():
    italian, english = (learn_capitals(["Vedo Roma."], language) for language in ("it", "en"))
    assert capitalise("i cani e i gatti di roma.", italian) == "I cani e i gatti di Roma."
    assert capitalise("so i see.", english) == "So I see."


@pytest.mark.parametrize("language", ["de", "en"])
def test_german_nouns_are_not_names_even_among_english_voices(language):
    book = ["Die Ziege frisst den Hut.", "Wo ist die Ziege?", "Der Hut ist weg.", "Es regnet."]
    assert impersonal(book, language) == book


def test_a_typical_chinese_line_is_whole_and_has_the_voices_own_characters():
    styled = [
        "吾乃山中之人也。",
        "吾不知其所以然也。",
        "吾也。",
        "吾也吾也吾也吾也",
        "我们今天去公园吧。",
    ]
    plain = ["我们今天去商店吧。", "我们明天去公园。", "今天我们在家吧。", "你去公园吧。"]
    assert set(most_typical(styled, plain, 2, "zh")) == set(styled[:2])


def test_all_quotation_marks_score_alike():
    for text in ("»Ja«", "« Ja »", "„Ja“"):
        assert plain_words(text, "de") == '" ja "'
