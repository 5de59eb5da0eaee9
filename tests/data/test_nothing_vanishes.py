"""Each word of a file ends in a record or in the list of what was left out, with a reason.

The files are random, and no word stands in them twice, so a word that a reader drops is missed.
"""

import csv
import io
import itertools
import json
import random
import re
import string
import textwrap

import pyarrow
import pytest
from pyarrow import parquet

from stylejax.config.schema import DataConfig, SpeakerConfig
from stylejax.data import locate
from stylejax.data.formats.options import Reading
from stylejax.data.formats.readers import READERS

WORD = re.compile(r"(?i)zq[a-z]{3}")
NAMES = "Orla", "Bram", "Tess"
ASIDES = [
    "[{}] {}",
    "*{} {} {}* {}",
    "({} {}) {}",
    "**{}** _{}_ {}",
    "https://example.com/{} {}",
    "[{}](https://example.com/{}) {}",
    "{}@example.com {}",
    "{} 020 7946 0958 {}",
    "@{} :{}: {}",
    "> {}\n{}",
    "<{} {}>\n{}",
    "{}.jpg (file attached)\n{}",
    "RT @{}: {}",
    "{} [Illustration: {}] {}",
    "“{},” said {}, “{}”",
    "{} <b>{}</b> ![{}]({}.png) `{}`",
]


class Writer:
    """Makes up text, in which there is much that readers take for something other than speech."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.words = (
            "zq" + "".join(end) for end in itertools.product(string.ascii_lowercase, repeat=3)
        )

    def fill(self, form):
        return form.format(*(next(self.words) for _ in range(form.count("{}"))))

    def sentence(self):
        words = self.fill(" ".join(["{}"] * self.random.randint(2, 14)))
        return words.capitalize() + self.random.choice(".?!")

    def text(self):
        parts = [self.sentence() for _ in range(self.random.randint(1, 3))]
        if self.random.random() < 0.5:
            parts.insert(self.random.randrange(2), self.fill(self.random.choice(ASIDES)))
        return " ".join(parts)

    def line(self):
        return self.text().replace("\n", " ")

    def turns(self, count=30):
        """Yields a speaker, a text and a time in seconds. Some come after a long silence."""
        time = 1_700_000_000
        for at in range(count):
            time += self.random.choice([60, 60, 60, 90_000])
            yield NAMES[at] if at < 3 else self.random.choice(NAMES), self.text(), time

    def mixed(self, forms, count=40):
        return [
            self.fill(self.random.choice(forms)).replace("TEXT", self.line()) for _ in range(count)
        ]


def licensed(writer, text):
    start, end = (f"*** {mark} OF THE PROJECT GUTENBERG EBOOK ***" for mark in ("START", "END"))
    return "\n\n".join([writer.text(), start, text, end, writer.text()])


def lines(writer):
    return "\n".join(writer.mixed(["TEXT", "TEXT", "[{} {}]", "{}"]))


def prose(writer):
    forms = [
        "TEXT",
        "“TEXT” {} {}.",
        "»TEXT«",
        "—{} {}, said {}. TEXT",
        "Chapter 2. Zq{}",
        "[{}]",
        "7",
    ]
    return licensed(
        writer,
        "\n\n".join(
            textwrap.fill(text, 60, break_on_hyphens=False) for text in writer.mixed(forms)
        ),
    )


def markdown(writer):
    forms = ["TEXT", "TEXT", "# {}", "```\n{}\n```", "| {} |\n|---|\n| {} |", "<p>{}</p>", "- TEXT"]
    return writer.fill("---\ntitle: {}\n---\n") + "\n\n".join(writer.mixed([*forms, "[a]: /{}"]))


def novel(writer):
    forms = [f"“TEXT” said {name}. “TEXT”" for name in NAMES * 2]
    forms += ["“TEXT”", "“TEXT", "TEXT", "“{},” he said, “{}.”", "Chapter 2. Zq{}", "—{} {}. TEXT"]
    return licensed(
        writer, "\n\n".join(["“Well?” said Orla.", "“No,” said Bram.", *writer.mixed(forms)])
    )


def page(writer):
    forms = ["<p>TEXT</p>", "<div>{}. <i>TEXT</i><br>TEXT</div>", "TEXT<sup>1</sup> {}."] * 3
    forms += ["<h2>{}</h2>", "<h2>Notes</h2>TEXT<hr>", "<nav>{}<b>{}</b></nav>", "<p>© {}</p>"]
    forms += ["<table><tr><td>{}<td>{}</table>", "<p><a href='b'>{}</a></p>", "</html>{}."]
    return "\n".join(writer.mixed(forms, 60)).replace("<zq", "&lt;zq")


def script(writer):
    mark = writer.random.choice([": ", ". ", "\n"])
    forms = [f"{name.upper()}{mark}TEXT" for name in NAMES * 3]
    forms += ["TEXT", "INT. {} - DAY", "[{} {}]", "BRAM ({})" + mark + "TEXT", "System: TEXT"]
    return licensed(writer, "\n\n".join([f"BRAM{mark}Well, I do.", *writer.mixed(forms)]))


def chat(writer):
    return "\n".join(
        f"{1 + at // 9}/3/24, 10:{at:02} - {f'{name}: ' * (at != 7)}{text}"
        for at, (name, text, _) in enumerate(writer.turns())
    )


def subtitles(writer):
    forms = [f"{name.upper()}: TEXT" for name in NAMES * 3] + ["- TEXT", "♪ {} ♪", "[{}]"]
    cues = (
        f"{at}\n00:{at:02}.000 --> 00:{at:02}.900\n{text}"
        for at, text in enumerate(writer.mixed(forms))
    )
    return "\n\n".join(["WEBVTT", writer.fill("NOTE {}"), *cues])


def turns(writer):
    return "\n".join(
        writer.mixed(["TEXT", "TEXT __eou__ {} __eou__", "{} __eou__ {} __eou__ TEXT"])
    )


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def message_table(writer):
    rows = [[name * (time % 7 > 0), text, writer.sentence()] for name, text, time in writer.turns()]
    return as_csv([[writer.fill("{}")], ["character", "line", "remark"], *rows])


def pair_rows(writer):
    fields = "context", "response", "text", "source", "target"
    return [
        {name: writer.text() * (writer.random.random() < 0.9) for name in fields} for _ in range(20)
    ]


def pair_table(writer):
    rows = pair_rows(writer)
    return as_csv([list(rows[0]), *(row.values() for row in rows)])


def weighted(writer):
    return "\n".join(writer.mixed(["0.0 {}.\t1.0 {} {}.", "1.0 {}. EOS 1.0 {}.\t0.0 {} {}."]))


def messages(writer):
    def conversation(count):
        return [
            {"role": "system" if name == "Tess" else name, "content": text, "weight": time % 7}
            for name, text, time in writer.turns(count)
        ]

    return "\n".join(json.dumps({"messages": conversation(count)}) for count in (1, 9, 60))


def telegram(writer):
    def message(at, name, text, time):
        forwarded = {"forwarded_from": "A channel"} if at % 7 == 6 else {}
        return {"id": at, "type": "message", "date": time, "from": name, "text": text, **forwarded}

    chats = [
        [message(at, *turn) for at, turn in enumerate(writer.turns(count))] for count in (1, 40)
    ]
    return json.dumps(
        {"about": writer.text(), "chats": {"list": [{"messages": chat} for chat in chats]}}
    )


def chatgpt(writer):
    mapping = {
        str(at): {
            "parent": str(at - 1 - (at % 5 == 4)),
            "message": {"author": {"role": name}, "content": {"parts": [text]}},
        }
        for at, (name, text, _) in enumerate(writer.turns())
    }
    return json.dumps([{"title": writer.sentence(), "mapping": mapping}])


STYLE = [("style", {}), ("style", {"prose": True})]
SPEAKERS = [
    (stream, {"speaker": SpeakerConfig(name, name)})
    for stream in ("style", "dialogue")
    for name in ("all", "Bram")
]
QUOTED = [("style", {"quoted_speech": value}) for value in (False, True, "prefer")]
PAIRS = [*STYLE, ("dialogue", {}), ("transfer", {})]
FILES = [
    (lines, "lines", ".txt", STYLE[:1]),
    (prose, "prose", ".txt", QUOTED),
    (markdown, "prose", ".md", STYLE[:1]),
    (novel, "prose", ".txt", SPEAKERS),
    (page, "prose", ".html", STYLE[:1]),
    (script, "script", ".txt", SPEAKERS),
    (chat, "chat", ".txt", SPEAKERS),
    (subtitles, "subtitles", ".vtt", SPEAKERS),
    (turns, "turns", ".txt", [("dialogue", {})]),
    (message_table, "table", ".csv", SPEAKERS),
    (pair_table, "table", ".csv", PAIRS),
    (weighted, "table", ".tsv", [("dialogue", {})]),
    (pair_rows, "parquet", ".parquet", PAIRS),
    (messages, "json", ".jsonl", SPEAKERS),
    (telegram, "json", ".json", SPEAKERS),
    (chatgpt, "json", ".json", SPEAKERS),
]


def test_every_reader_is_tried():
    assert {reader for _, reader, *_ in FILES} == set(READERS)


@pytest.mark.parametrize(
    ("write", "reader", "suffix", "settings"), FILES, ids=[write.__name__ for write, *_ in FILES]
)
def test_each_word_is_kept_or_listed(tmp_path, write, reader, suffix, settings):
    path = tmp_path / f"a{suffix}"
    for seed, (stream, keys) in itertools.product(range(5), settings):
        content = write(Writer(seed))
        if reader == "parquet":
            parquet.write_table(pyarrow.Table.from_pylist(content), path)
        else:
            path.write_text(content, "utf-8")
        reading = Reading(stream, DataConfig(format={stream: reader}, language="en", **keys))
        records = locate.read(str(path), reading)["train"]
        listed = [skipped.text for skipped in reading.account.skipped if skipped.reason]
        given, kept, left_out = (
            set(WORD.findall(str(part).lower())) for part in (content, records, listed)
        )
        assert given - kept - left_out == set(), (seed, stream, keys)
        assert kept
        assert left_out
