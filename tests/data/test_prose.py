import re

import pytest

from stylejax.config.schema import DataConfig
from stylejax.data.formats.folders import read_files
from stylejax.data.formats.options import Reading

STORY = """\
THE FERRY

CHAPTER I.

A Late Arrival.

Mr. Quill reached the ferry a little after dark, and found that the
boatman had gone to the café for his supper. It was _very_ cold for
me. The boys’ boat, which they called the “Otter,” lay by the steps.

[Illustration: The steps.]

“You are late,” said the boatman, coming back at last with a lantern
in his hand, “and I had given you up. Who told you ‘after dark’?”

* * * * *

“Nobody!” cried Mr. Quill.

Chapter 2. Over the Water
"""
BOOK = f"""\
A made-up notice stands here. It is no part of the story.
*** START OF THE PROJECT GUTENBERG EBOOK THE FERRY ***

{STORY}
*** END OF THE PROJECT GUTENBERG EBOOK THE FERRY ***
Another notice stands here.
"""
SENTENCES = [
    "Mr. Quill reached the ferry a little after dark, and found that the boatman had gone to the "
    "café for his supper.",
    "It was very cold for me.",
    "The boys’ boat, which they called the Otter, lay by the steps.",
    "You are late, said the boatman, coming back at last with a lantern in his hand, and I had "
    "given you up.",
    "Who told you after dark?",
    "Nobody! cried Mr. Quill.",
]
LAYOUTS = {
    "gutenberg": BOOK,
    "windows": "\ufeff" + BOOK.replace("\n", "\r\n"),
    "wrapped": STORY,
    "straight quotes": re.sub("[“”]", '"', STORY),
    "single quotes": STORY.translate(str.maketrans("“”‘", "‘’“")).replace("dark’", "dark”"),
    "a paragraph a line": BOOK.replace(STORY, re.sub(r"(?<=.)\n(?=.)", " ", STORY)),
}


def read(tmp_path, text, **keys):
    (tmp_path / "a.txt").write_bytes(text.encode())
    splits = read_files(tmp_path / "a.txt", Reading("style", DataConfig(**keys)))
    return [text for (text,) in splits["train"]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_book_gives_its_sentences_or_its_speech_and_nothing_else(tmp_path, layout):
    assert read(tmp_path, LAYOUTS[layout]) == SENTENCES
    assert read(tmp_path, LAYOUTS[layout], quoted_speech=True) == [
        "You are late, and I had given you up.",
        "Who told you after dark?",
        "Nobody!",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["Pray sit. You are tired.", 'He said "no".', "Chapter 1", "你好。", "🙂"],
        [f"this is message number {at} and it has no full stop" for at in range(20)],
        ["The tide goes out beneath the silent moon", "And leaves the little boats upon the sand."],
    ],
)
def test_a_sentence_a_line_is_kept_as_it_is(tmp_path, lines):
    assert read(tmp_path, "\n".join([*lines, "---"])) == lines


def test_who_asked_stays_with_the_question(tmp_path):
    text = "“Why?” I asked. “Go!” I went. I cried."
    assert read(tmp_path, text, prose=True) == ["Why? I asked.", "Go!", "I went.", "I cried."]


def test_the_layout_can_be_set(tmp_path):
    assert read(tmp_path, "Sit. Stay.", prose=True) == ["Sit.", "Stay."]
    assert read(tmp_path, STORY, prose=False)[:2] == ["THE FERRY", "CHAPTER I."]


def test_a_real_novel_leaves_no_licence_heading_or_quotation_mark(real_data):
    sentences = [
        text
        for (text,) in read_files(real_data / "gutenberg" / "2852-0.txt", Reading("style"))["train"]
    ]
    assert 3500 < len(sentences) < 4200
    stray = re.compile(r"Gutenberg|Chapter \d|[“”‘\"_]|\b(Mr|Mrs|Dr)\.$")
    assert list(filter(stray.search, sentences)) == []


@pytest.mark.parametrize(
    "sentences",
    [
        ["'Twas a fine day.", "'Tis a hard life.", "Give 'em rum."],
        ["We saw 'im and 'er at the 'ouse.", "It was rum 'n' biscuit 'til '98."],
        ["The 'orse was goin' home."],
    ],
)
def test_an_apostrophe_that_opens_a_word_is_no_quotation_mark(tmp_path, sentences):
    assert read(tmp_path, " ".join(sentences), prose=True) == sentences


def test_speech_is_preferred_only_where_prose_has_much_of_it(tmp_path):
    def preferred(text):
        return read(tmp_path, text, quoted_speech="prefer")

    assert preferred(BOOK) == read(tmp_path, BOOK, quoted_speech=True)
    essay = "The ferry is older than the bridge, and it has never once been on time. " * 5
    essay += "The mayor said, “It will do.” Nobody agreed."
    assert preferred(essay) == read(tmp_path, essay)
    assert len(preferred(essay)) > 5
    lines = ['"Sit," said he.', '"No."', "So be it."]
    assert preferred("\n".join(lines)) == lines


def test_two_real_novels_in_one_file_give_the_speech_of_both(real_data, tmp_path):
    books = [
        (real_data / "gutenberg" / name).read_text("utf-8") for name in ("2852-0.txt", "11-0.txt")
    ]
    apart = [text for book in books for text in read(tmp_path, book, quoted_speech="prefer")]
    assert read(tmp_path, "\n".join(books), quoted_speech="prefer") == apart
