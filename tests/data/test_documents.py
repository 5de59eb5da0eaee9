"""Finding and replacing a document's sentences, against markdown-it's reading of the result."""

from random import Random

import pytest
import regex
from markdown_it import MarkdownIt

from stylejax.data.text.documents import (
    Rewrite,
    find_sentences,
    markup,
    restore_marks,
    restyle,
    without_marks,
)

# Every word of prose, and no other, has a q. So it is plain which of them a rewrite has reached.
DOCUMENT = """\
---
main-title: A title. It stays.
tags:
  - An item. It stays.
---

# A heading. It stays.

Another heading. It stays.
--------------------------

Quiet quails quarrel. Quick queens quote *quaint quips. Quite* **quietly**, ~~quaking~~!
Quests queue quickly, quenching quarrelsome quartermasters, quietly
questioning quaint quartets. Quit `a. B = []`. Query [a link. It
Stays](http://a.b/c_(d).e "A title. Too") quickly, <http://a.b/c.D>, www.a.b/c.D, a.b@c.de.
Quote ![An image. Too](a.png), [a reference][one], <b title="A. B">&amp;</b>, ``a ` b. C``, \\*.

Quick quip.\\
Quiet quip.\x20\x20
Quaint quip.

![A badge. Alone](b.png)

- Quick quip. Quiet quip.
  - [x] Quite quiet, quite quick, quite quaint, quite quarrelsome,
    quite queasy.

    Quaint quip.

    ```python
    print("Code. It stays.")
    ```
+ **A label:** Quick quip.

3) Quiet quip.
4) > Quick quip.

> [!NOTE]
> Quaint quails quarrel quite quietly, quoting quick queens,
> > Quiet quails quarrel quite quickly, quoting quaint queens,
quite queasily.

    Indented code. It stays.

~~~
Fenced code. It stays.
~~~

| A table. | It stays. |
|---|:-:|
| A cell. | Another. |

<div>
A block of HTML. It stays.
</div>

<!-- A comment. It stays. -->

***

[one]: http://a.b "A definition. It stays."

Quit quickly."""

PARSER = MarkdownIt().enable(["table", "strikethrough"])


def rewritten(document, change, language="en"):
    def rewrite(sentences):
        return [Rewrite(text, change(text)) for text, *_ in sentences]

    return restyle([document], rewrite, language)[0]


def embellish(sentence):
    """Adds words at both ends, and lengthens those between, which moves every line break."""
    return "Lo, " + regex.sub("(?i)q", "zzz", sentence) + " Lo!"


def structure(document):
    """All that markdown-it reads, but for the words of prose and the places where lines wrap."""
    found = []
    for block in PARSER.parse(document):
        for token in block.children or [block]:
            if token.type not in ("text", "softbreak"):
                found.append((token.type, token.markup, token.info, token.attrs, token.content))
    return found


def texts(document, language="en", **options):
    return [sentence.text for sentence in find_sentences(document, language, **options)]


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_all_prose_is_rewritten_and_nothing_else(start, newline):
    document = start + DOCUMENT.replace("\n", newline)
    assert rewritten(document, str) == document
    text = rewritten(document, embellish)
    assert structure(text) == structure(document)
    assert set(regex.findall(r"\r\n?|\n", text)) == {newline}
    assert text.count(newline) == document.count(newline)
    # With the additions undone, only the spaces and the quotes' markers may have moved.
    undone = regex.sub(r"Lo,|Lo!", "", text).replace("zzz", "q")
    assert "q" not in text.lower()
    assert regex.sub(r"[\s>]", "", undone.lower()) == regex.sub(r"[\s>]", "", document.lower())
    assert all("q" in sentence.lower() for sentence in texts(document))


@pytest.mark.parametrize(
    "sentences",
    [
        ["We saw St. Peter's.", "Dr. Grey did not."],
        ["Run `a. B = []`.", "Then see [it. Now](a.b) and www.a.b/C.D.", "Go!"],
        ["*It is so. Truly.*", "Go."],
        ["It costs 5 €.", "It rose by 3.5 %.", '"Go home."', "So 1\\. It is."],
        ["ʼTis so.", "Go home."],
    ],
)
def test_a_paragraph_is_split_only_between_its_sentences(sentences):
    assert texts(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("language", "joint", "sentences"),
    [
        ("zh", "", ["雨停了，她走到门口。", "“真的吗？”", "**帽子**不见了！", "`a。b`也不见了。"]),
        ("hi", " ", ["वह यहाँ है।", "क्या हुआ?"]),
        ("fr", " ", ["As-tu nourri la chèvre ?", "Elle a dit « non ».", "Bon."]),
    ],
)
def test_a_sentence_has_its_own_marks_in_any_script(language, joint, sentences):
    document = f"- {joint.join(sentences)}\n"
    assert texts(document, language) == sentences
    wanted = joint.join(f"甲{sentence}" for sentence in sentences)
    assert rewritten(document, "甲{}".format, language) == f"- {wanted}\n"


def test_a_wrapped_sentence_is_read_whole_and_wrapped_again():
    first, second = "The rain had stopped by the time that she reached", "London. It was\nlate."
    document = f"> {first}\n> {second}\n"
    assert texts(document) == [f"{first} London.", "It was late."]
    assert rewritten(document, str.upper) == document.upper()


def test_a_notes_mark_stays_after_its_sentence():
    assert texts("It is so.[^1] Go.[^2]\n\n[^1]: A note.") == ["It is so.", "Go.", "A note."]


def test_short_lines_are_not_run_together():
    assert texts("Dear Ann,\nThank you\nBob") == ["Dear Ann,", "Thank you", "Bob"]


def test_a_greeting_a_title_and_a_signature_are_not_sentences():
    letter = "Subject: Tea\n\nHi all,\nIt is late.\n\n- Fast start\n\nThanks,\nBob"
    assert texts(letter) == ["It is late."]


def test_a_typed_list_keeps_its_bullets_and_its_items_apart():
    items = ["Pick up the cleaning before the shop on the corner shuts", "Call Ann.", "Pay.", "Go."]
    assert texts("• {}\na) {}\n(ii) {}\nc. {}".format(*items)) == items


def test_no_line_of_a_rewrite_begins_with_a_marker():
    text = rewritten("Take one or two\nof them.", lambda _: "Take a - b + c 1. # d > e, pray.")
    assert "\n" in text
    assert structure(text) == structure("A paragraph.")


def test_an_indented_line_of_plain_text_is_prose():
    assert texts("    It was late.") == []
    assert texts("    It was late.", indented_code=False) == ["It was late."]


def test_a_paragraphs_first_sentence_leads_and_then_every_third():
    document = "One. Two. Three. Four. Five.\n\nSix.\n\n- Seven.\n- Eight.\n- Nine.\n"
    leading = [each.text for each in find_sentences(document, "en") if each.leads]
    assert leading == ["One.", "Four.", "Six.", "Nine."]
    assert [each.leads for each in find_sentences("Go.\n\nSit.\n\nEat.", "en")] == [1, 0, 1]


def test_each_text_gets_its_own_rewrites():
    def rewrite(sentences):
        return [Rewrite(it, it.replace("Yes", "Aye")) for it, *_ in sentences]

    found = restyle(["Yes. Go. Sit. Eat.", "", "Yes!"], rewrite, "en")
    assert found == ["Aye. Go. Sit. Eat.", "", "Aye!"]


@pytest.mark.parametrize(
    ("rewrite", "same"),
    [
        ("Pray run `a` with *care*, as [here](b).", True),
        ("Pray run `b` with *care*, as [here](b).", False),
        ("Pray run `a` with *care*, as [here](c).", False),
        ("Pray run `a` with care, as [here](b).", False),
        ("Pray run `a` with * care *, as [here](b).", False),
        ("1. Run `a` with *care*, as [here](b).", False),
        ("- Run `a` with *care*, as [here](b).", False),
        ("Run `a`\nwith *care*, as [here](b).", False),
        ("Run `a` with *care*, <i>as</i> [here](b).", False),
    ],
)
def test_a_rewrite_has_the_same_markup_only_if_it_reads_the_same(rewrite, same):
    assert (markup(rewrite) == markup("Run `a` *slowly*, see [here](b).")) == same


WORDS = ["Quick", "quiet", "quail,", "quip.", "Queen!", "St. Quentin's", "*quite. Quaint*", "3.5"]
WORDS += [
    "`a. B`",
    "[a. B](c.D)",
    "<i>",
    "&amp;",
    "**quit**",
    "a@b.de",
    "\\*",
    "—",
    '"Quo?"',
    "雨。",
]
STARTS = ["", "", "", "", "> ", "- ", "  - ", "1. ", "> > ", "  ", "    ", "\t", "# ", "- [ ] "]
ENDS = ["\n", "\n", "\r\n", "\n\n", "  \n", "\\\n", " \n", "\n```\n", "\n---\n", "\n\xa0\n", "\0\n"]


def test_random_documents_keep_their_bytes_or_else_their_structure():
    random, changed = Random(0), 0
    for _ in range(300):
        document = "".join(
            random.choice(STARTS)
            + " ".join(random.choices(WORDS, k=random.randint(1, 12)))
            + random.choice(ENDS)
            for _ in range(6)
        )
        assert rewritten(document, str) == document
        text = rewritten(document, embellish)
        assert structure(text) == structure(document), document
        changed += text != document
    assert changed > 200


@pytest.mark.parametrize(
    "piece",
    ["`", "` `` ", "[a](", "[", "<a ", "*", "_a ", "a", "a.", "a@", "a://", "&a", "\\", "It is. "],
)
def test_a_huge_paragraph_of_anything_comes_back(piece):
    """A pattern that backtracks, or a loop within a loop, would take minutes over these."""
    document = "So " + piece * (40_000 // len(piece))
    assert rewritten(document, str) == document


@pytest.mark.parametrize(
    ("source", "shown", "rewrite", "wanted"),
    [
        ("Run `ls` **now**.", "Run ls now.", "Now, pray run ls.", "Now, pray run `ls`."),
        ("See [a map](b_(c).png).", "See a map.", "Behold a map!", "Behold [a map](b_(c).png)!"),
        ("It is *so*.", "It is so.", "It is so, and so be it.", "It is so, and so be it."),
        ("Use `cat`.", "Use cat.", "The cattle use cat.", "The cattle use `cat`."),
        ("It is a_b_c, 2*3*4.", "It is a_b_c, 2*3*4.", "So it is.", "So it is."),
    ],
)
def test_marks_are_hidden_and_put_back_where_their_words_stand_once(source, shown, rewrite, wanted):
    assert without_marks(source) == shown
    assert restore_marks(source, rewrite) == wanted
