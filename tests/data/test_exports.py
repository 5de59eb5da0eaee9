"""Chats as the programs write them. All hold the same two conversations."""

import csv
import html
import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from stylejax import UserError
from stylejax.config.schema import ColumnsConfig, DataConfig, SpeakerConfig
from stylejax.data import locate
from stylejax.data.formats.options import Reading

# The first goes past midnight, on days that could be read as months.
CHAT = [
    (datetime(2024, 3, 1, 23, 58), "Zoë", "Where’s the goat?"),
    (datetime(2024, 3, 1, 23, 58), "Zoë", "Note:\nit has my hat 🎩"),
    (datetime(2024, 3, 1, 23, 58), "Bram Q", "At the café & the shop."),
    (datetime(2024, 3, 2, 0, 5), "Zoë", "Fetch it."),
    (datetime(2024, 3, 2, 12, 59), "Bram Q", "Lunch?"),
    (datetime(2024, 3, 2, 13, 1), "Zoë", "Yes."),
]
ASKED = "Where’s the goat? Note: it has my hat 🎩"
PAIRS = [
    ((ASKED,), "At the café & the shop."),
    ((ASKED, "At the café & the shop."), "Fetch it."),
    (("Lunch?",), "Yes."),
]
NOON = datetime(2024, 3, 2, 13, 0)


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding)
    return name


def load(name, stream="dialogue", speaker=None, **keys):
    reading = Reading(stream, DataConfig(speaker=SpeakerConfig(speaker, speaker), **keys))
    return locate.read(name, reading), reading.account


def read(name, stream="dialogue", speaker=None, **keys):
    def flat(text):
        return " ".join(text.split()) if isinstance(text, str) else tuple(map(flat, text))

    return sorted(map(flat, load(name, stream, speaker, **keys)[0]["train"]))


def holds_the_chat(name):
    assert read(name) == sorted(PAIRS)
    assert read(name, "style", "bram q") == [("At the café & the shop.",), ("Lunch?",)]


def seconds(time):
    return int(time.replace(tzinfo=UTC).timestamp())


def table(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def stamp(time, form):
    hour, late = (time.hour - 1) % 12 + 1, time.hour > 11
    words = {
        "P": ("AM", "PM"),
        "es": ("a.\xa0m.", "p.\xa0m."),
        "ko": ("오전", "오후"),
        "zh": ("上午", "下午"),
    }
    parts = {key: it[late] for key, it in words.items()}
    return time.strftime(form.format(d=time.day, m=time.month, h=hour, **parts))


@pytest.mark.parametrize(
    ("form", "media"),
    [
        ("{m}/{d}/%y, {h}:%M\u202f{P} - ", "<Media omitted>"),
        ("%d/%m/%Y, %H:%M - ", "IMG-20240302-WA0001.jpg (file attached)"),
        ("%d.%m.%y, %H:%M - ", "<Medien ausgeschlossen>"),
        ("%d/%m/%Y à %H:%M - ", "Ce message a été supprimé"),
        ("{d}/{m}/%y {h}:%M {es} - ", "<Multimedia omitido>"),
        ("%d-%m-%Y %H:%M - ", "null"),
        ("%Y-%m-%d, %H h %M - ", "<Médias omis>"),
        ("{d}.{m}.%Y klo %H.%M - ", "POLL:\nLunch?\nOPTION: Yes (1 vote)"),
        ("%Y. {m}. {d}. {ko} {h}:%M - ", "location: https://maps.example.com/?q=1,2"),
        ("%Y/{m}/{d} {zh}{h}:%M - ", "<省略多媒体文件>"),
        ("[{m}/{d}/%y, {h}:%M:%S\u202f{P}] ", "\u200eimage omitted"),
        ("[%d.%m.%y, %H:%M:%S] ", "\u200e<Anhang: 00000012-PHOTO.jpg>"),
        ("[%Y-%m-%d, %H:%M:%S] ", "a.pdf • \u200e2 pages \u200edocument omitted"),
        ("[%H:%M, {d}/{m}/%Y] ", "You deleted this message"),
    ],
)
def test_whatsapp(form, media):
    lines = [f"{stamp(time, form)}{who}: {said}" for time, who, said in CHAT]
    ios = form[0] == "["
    lines[3] += " " + "\u200e" * ios + "<This message was edited>"
    lines.insert(5, "\u200e" * ios + f"{stamp(NOON, form)}Bram Q: {media}")
    notice = "Goats: \u200eZoë added you" if ios else 'Zoë created group "Goats: the return"'
    holds_the_chat(save("_chat.txt", "\r\n".join([stamp(CHAT[0][0], form) + notice, *lines])))
    assert read(".") == sorted(PAIRS)


def test_telegram():
    rows = [
        {
            "id": at,
            "type": "message",
            "date": time.isoformat(),
            "date_unixtime": str(seconds(time)),
            "from": who,
            "from_id": f"user{len(who)}",
            "text": [said[:3], {"type": "italic", "text": said[3:]}, ""] if at % 2 else said,
            "text_entities": [],
        }
        for at, (time, who, said) in enumerate(CHAT)
    ]
    rows[2]["reply_to_message_id"], rows[5]["reply_to_message_id"] = 0, 4
    rows[5:5] = [
        rows[4] | {"id": 7, "text": "", "photo": "photos/1.jpg"},
        rows[4] | {"id": 8, "text": "Big news!", "forwarded_from": "A channel"},
        rows[4] | {"id": 10, "text": "Hidden news!", "forwarded_from": None},
        {"id": 9, "type": "service", "date": NOON.isoformat(), "actor": "Zoë", "text": ""},
    ]
    chat = {"name": "Zoë", "type": "personal_chat", "id": 1, "messages": rows}
    holds_the_chat(save("one/result.json", chat))
    everything = {"about": "", "contacts": {"list": [{"name": "Z"}]}, "chats": {"list": [chat]}}
    holds_the_chat(save("result.json", everything))


def test_telegrams_quotation_may_stand_inside_a_line():
    text = ["He wrote this. ", {"type": "blockquote", "text": "I am ill.\nVery."}, " I cried."]
    row = {"id": 1, "type": "message", "date": "2024-03-01", "from": "Al", "text": text}
    name = save("result.json", [row, row | {"id": 2, "from": "Bo", "text": "Oh."}])
    assert read(name, "style", "Al") == [("He wrote this.",), ("I cried.",)]


def test_a_spreadsheets_error_is_no_text():
    name = save("a.csv", "Question,Answer\nPrice?,#NAME?\n#REF!,Yes.\nWho won?,#TEAM!")
    assert read(name) == [(("Who won?",), "#TEAM!")]


def test_messenger():
    def garbled(text):
        return text.encode().decode("latin-1")

    others = [
        (NOON, "Bram Q", said)
        for said in ("Bram sent an attachment.", "Reacted 😂 to your message ")
    ]
    rows = [
        {
            "sender_name": garbled(who),
            "timestamp_ms": 1000 * seconds(time),
            "content": garbled(said),
        }
        for time, who, said in [*CHAT[:5], *others, CHAT[5]][::-1]
    ]
    rows.insert(1, {"sender_name": "Bram Q", "timestamp_ms": 1000 * seconds(NOON), "photos": [{}]})
    chat = {"participants": [{"name": "Bram Q"}], "messages": rows, "magic_words": []}
    holds_the_chat(save("messages/inbox/val_1/message_1.json", chat))
    holds_the_chat("messages")
    assert ("Yes.",) in read("messages", "style", "zoë")


def test_slack():
    def row(time, who, said):
        text = said.replace("&", "&amp;").replace("Fetch it", "<@U6> Fetch <https://a.example|it>")
        return {
            "type": "message",
            "user": f"U{len(who)}",
            "text": text,
            "ts": f"{seconds(time)}.000100",
        }

    rows = [row(*each) for each in CHAT]
    rows[0]["user_profile"], rows[2]["user_profile"] = (
        {"real_name": it} for it in ("Zoë", "Bram Q")
    )
    rows[4]["thread_ts"] = rows[5]["thread_ts"] = rows[4]["ts"]
    joined = row(NOON, "Tess", "<@U4> has joined the channel") | {"subtype": "channel_join"}
    save("slack/users.json", [{"id": "U3", "name": "zoe"}])
    save("slack/dev/2024-03-01.json", rows[:3])
    save("slack/dev/2024-03-02.json", [*rows[3:5], joined, row(NOON, "Tess", "Aside."), rows[5]])
    holds_the_chat("slack")
    holds_the_chat("slack/dev")


def test_discord():
    chat = [*CHAT[:5], (NOON, "Zoë", "Pinned a message."), (CHAT[5][0], "Zoë", "<@!12> Yes.")]
    rows = [
        {
            "id": str(at),
            "type": "ChannelPinnedMessage" if at == 5 else "Default",
            "timestamp": f"{time.isoformat()}.123+01:00",
            "content": said,
            "author": {"id": str(len(who)), "name": who, "nickname": "Goatherd", "roles": []},
        }
        for at, (time, who, said) in enumerate(chat)
    ]
    holds_the_chat(save("a.json", {"guild": {"id": "1"}, "messages": rows}))
    cells = [[1e17, who, time.strftime("%d-%b-%y %I:%M %p"), said, ""] for time, who, said in chat]
    holds_the_chat(
        save("a.csv", table([["AuthorID", "Author", "Date", "Content", "Reactions"], *cells]))
    )


def chat_in(program, said):
    """`said` has a speaker and a text for each message. The speaker `bot` is one."""
    if program == "whatsapp":
        return save("a.txt", "\n".join(f"3/1/24, 10:00 - {who}: {it}" for who, it in said))
    rows = []
    for at, (who, text) in enumerate(said, seconds(NOON)):
        bot = who == "bot"
        exporter = {"id": who, "name": who, "nickname": f"The {who[0]}", "isBot": bot}
        api = {"id": who, "username": who, "global_name": f"The {who[0]}", "bot": bot}
        slack = {"subtype": "bot_message", "bot_id": "B1"} if bot else {"user": who}
        layouts = {
            "discord": {"type": "Default", "timestamp": at, "content": text, "author": exporter},
            "api": {"type": 0, "timestamp": at, "content": text, "author": api},
            "slack": {"type": "message", "ts": at, "text": html.escape(text, False), **slack},
            "messenger": {"sender_name": who, "timestamp_ms": 1000 * at, "content": text},
        }
        rows.append(layouts[program])
    return save("a.json", rows)


@pytest.mark.parametrize("program", ["whatsapp", "discord", "slack", "messenger"])
def test_a_chat_loses_its_markup_and_quotations_and_keeps_its_boundaries(program):
    plain = "2*3*4 at 10:30:45 in my_own_file ^_^ ok ^_^ >_<"
    said = [
        ("al", plain),
        ("bo", "> are you coming\nof **_course_** i am :tada::+1:"),
        ("bo", "wouldnt ||miss|| it\n*really* (edited)"),
        ("bo", ">>> said al\nand more"),
    ]
    name = chat_in(program, said)
    assert read(name) == [((plain,), "of course i am. wouldnt miss it. really")]
    assert read(name, "style", "bo") == [("of course i am",), ("really",), ("wouldnt miss it",)]
    quoted = [each.text for each in load(name)[1].skipped if each.reason == "a quotation"]
    assert quoted == ["> are you coming", ">>> said al and more"]


@pytest.mark.parametrize("program", ["discord", "api", "slack"])
def test_a_bot_has_no_turn(program):
    name = chat_in(program, [("al", "Tea?"), ("bot", "Level 2!"), ("cy", "Yes.")])
    assert read(name) == [(("Tea?",), "Yes.")]
    assert load(name)[1].skipped[0].reason == "a bot's message"


def test_messengers_notices_are_in_the_third_person():
    said = ["Al pinned a message.", "Al created a poll: Tea.", "I pinned a message."]
    name = chat_in("messenger", [("Bo", "Well?"), *(("Al", text) for text in said)])
    assert read(name, "style", "Al") == [(said[2],)]


@pytest.mark.parametrize("program", ["discord", "api"])
def test_a_nickname_chooses_a_speaker_unless_two_have_it(program):
    name = chat_in(program, [("al", "Tea?"), ("cy", "Yes."), ("ann", "No.")])
    assert read(name, "style", "the c") == read(name, "style", "cy") == [("Yes.",)]
    assert read(name, "dialogue", "The c") == [(("Tea?",), "Yes.")]
    with pytest.raises(UserError, match=r"they are: al \(1\), ann \(1\)"):
        read(name, "style", "The a")


def test_chatgpt_gives_the_branch_that_was_on_show():
    def node(parent, role, *parts, **more):
        content = {"content_type": "text", "parts": list(parts)}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content, **more}}

    mapping = {
        "end": node("tool", "assistant", "A goat. \ue200cite\ue202turn0search1\ue201"),
        "root": {"parent": None, "message": None},
        "system": node("root", "system", ""),
        "asked": node("system", "user", {"content_type": "image_asset_pointer"}, "What is it?"),
        "first try": node("asked", "assistant", "A dog."),
        "call": node("asked", "assistant", "search(goat)", recipient="web"),
        "tool": node("call", "tool", "Goats are..."),
    }
    save("export/conversations.json", [{"title": "t", "mapping": mapping, "current_node": "end"}])
    save("export/chat.html", ""), save("export/user.json", {"id": "1"})
    assert read("export") == [(("What is it?",), "A goat.")]
    assert read("export", "style", "assistant") == [("A goat.",)]
    assert load("export", "style")[1].needs_speaker


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%SZ",
        "{m}/{d}/%Y {h}:%M {P}",
        "%d.%m.%Y %H:%M",
        "%B {d}, %Y at {h}:%M {P}",
        "%a %b %d %H:%M:%S +0000 %Y",
        seconds,
        lambda time: f"{seconds(time) * 1000:,}",
        lambda time: f"{seconds(time) / 86400 + 25569:.6f}".replace(".", ","),
    ],
)
@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0], [0, 1, 5, 2, 3, 4]])
def test_a_tables_times_give_the_order_and_the_silences(form, order):
    rows = [[form(time) if callable(form) else stamp(time, form), *rest] for time, *rest in CHAT]
    rows = [[*rows[at], 1 + (at > 3 and callable(form))] for at in order]
    text = table([["Timestamp", "Sender", "Message", "Episode"], *rows], ";")
    holds_the_chat(save("a.csv", text))


def test_a_spreadsheets_unicode_text_and_parquet_are_tables():
    rows = [
        [at, f"{time:%d/%m/%Y}", f"{time:%H:%M}", *rest] for at, (time, *rest) in enumerate(CHAT)
    ]
    text = table([["Our chat"], ["", "Date", "Time", "Name", "Text"], *rows[::-1]], "\t")
    holds_the_chat(save("a.txt", text, "utf-16"))
    objects = [dict(zip(["createdAt", "user", "body"], row, strict=True)) for row in CHAT[::-1]]
    parquet.write_table(pyarrow.Table.from_pylist(objects), "a.parquet")
    holds_the_chat("a.parquet")
    with pytest.raises(UserError, match="not a Parquet file"):
        read(save("b.parquet", "a,b"))


def test_a_data_frame_reads_the_same_in_each_of_its_json_layouts():
    names = ["timestamp", "speaker", "text"]
    rows = [[1000 * seconds(time), *rest] for time, *rest in CHAT]
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    for frame in (
        columns,
        {name: dict(enumerate(column)) for name, column in columns.items()},
        {at: dict(zip(names, row, strict=True)) for at, row in enumerate(rows)},
        {"columns": names, "index": list(range(6)), "data": rows},
    ):
        holds_the_chat(save("a.json", frame))


def test_what_only_looks_like_a_placeholder_is_speech():
    said = ["see goats.com (my site)", "<3", "a vector <of some ints>", "at:\n10:30 sharp", "look"]
    lines = [f"3/1/24, 10:00 - {'AB'[at % 2]}: {it}" for at, it in enumerate(said)]
    lines[-1] = lines[-1].replace("look", "IMG-1.jpg (file attached)\nlook")
    found = read(save("a.txt", "\n".join(lines)), "style")
    assert found == sorted((it.replace("\n", " "),) for it in said)


def test_replies_to_one_message_each_answer_it():
    rows = [
        [3, 1, "Cy", "Coffee."],
        [4, 2, "Al", "Good."],
        [2, 1.0, "Bo", "Tea."],
        [1, "", "Al", "Which?"],
    ]
    rows += [[5, 6, "Al", "Round."], [6, 5, "Bo", "About."]]
    name = save("a.csv", table([["id", "parent_id", "author", "text"], *rows]))
    assert read(name) == [
        (("Which?",), "Coffee."),
        (("Which?",), "Tea."),
        (("Which?", "Tea."), "Good."),
    ]
    assert "circle" in load(name)[1].skipped[0].reason


TURNS = ["It's late.", 'Say "when".', "Now."]
CHATTED = [
    {"role": role, "content": it}
    for role, it in zip(["user", "assistant", "user"], TURNS, strict=True)
]


@pytest.mark.parametrize(
    "cell",
    [
        str(TURNS),
        json.dumps(TURNS),
        str(TURNS).replace(", ", "\n "),
        str(CHATTED).replace("}, ", "}\n "),
    ],
)
def test_a_list_that_pandas_wrote_into_a_cell_is_a_list(cell):
    name = save("a.csv", table([["", "dialog", "act"], [0, cell, "[1 2 3]"]]))
    assert read(name) == [((TURNS[0],), TURNS[1]), (tuple(TURNS[:2]), TURNS[2])]
    assert read(save("b.csv", table([["context", "response"], [cell, "Go."]]))) == [
        (tuple(TURNS), "Go.")
    ]


def test_a_test_set_keeps_its_instruction():
    name = save("a.json", [{"instruction": "Count.", "input": "One goat.", "output": "One."}])
    assert load(name, "test")[0]["test"] == [(("Count. One goat.",), ("One.",), (), ())]


def test_alpacas_mark_for_no_input_is_no_text():
    name = save("a.json", [{"instruction": "Greet me.", "input": "<noinput>", "output": "Hello."}])
    assert read(name) == [(("Greet me.",), "Hello.")]


def test_pairs_given_as_style_get_only_advice_that_works():
    name = save("a.csv", "context,response\nIs it far?,Not very far.\nShall we walk?,If you like.")
    with pytest.raises(UserError, match=r"pairs is data\.dialogue") as refusal:
        read(name, "style")
    assert "data.header" not in str(refusal.value)
    account = load(name, "style", columns=ColumnsConfig(text="response"))[1]
    assert not account.warnings
    assert {each.reason for each in account.skipped} == {"the column context"}


SAID = ["Is it far?", "Not very far.", "Shall we walk?", "If you like."]
SCRIPT = [[at, *row] for at, row in enumerate(zip(["Al", "Bo"] * 2, SAID, strict=True))]
TWO = [[0, SAID[1], SAID[0]], [1, SAID[3], SAID[2]], [2, "So it is.", "It is cold."]]
AS_PAIRS = sorted(((context,), response) for _, response, context in TWO)
AS_TURNS = [(tuple(SAID[:at]), SAID[at]) for at in (1, 2, 3)]


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize(
    ("names", "rows", "stream", "keys", "expected"),
    [
        (
            ["Nr", "Figur", "Satz"],
            SCRIPT,
            "dialogue",
            {"speaker": "Figur", "text": "Satz"},
            AS_TURNS,
        ),
        (["Nr", "Figur", "text"], SCRIPT, "dialogue", {"speaker": "Figur"}, AS_TURNS),
        (
            ["Nr", "speaker", "what was said"],
            SCRIPT,
            "dialogue",
            {"text": "what was said"},
            AS_TURNS,
        ),
        (
            ["Nr", "user", "reply"],
            SCRIPT,
            "dialogue",
            {"speaker": "user", "text": "reply"},
            AS_TURNS,
        ),
        (
            ["line", "Figur", "Satz"],
            SCRIPT,
            "style",
            {"text": "Satz"},
            sorted((it,) for it in SAID),
        ),
        (["row", "B", "A"], TWO, "dialogue", {"context": "A", "response": "B"}, AS_PAIRS),
        (
            ["row", "response", "context"],
            TWO,
            "style",
            {"text": "response"},
            sorted((it[1],) for it in TWO),
        ),
    ],
)
def test_an_error_names_the_columns_and_the_keys_that_lead_to_the_right_records(
    names, rows, stream, keys, expected, suffix
):
    objects = [dict(zip(names, row, strict=True)) for row in rows]
    name = save(f"a.{suffix}", objects if suffix == "json" else table([names, *rows]))
    with pytest.raises(UserError, match=", ".join(names)) as refusal:
        read(name, stream)
    assert all(f"data.columns.{key}" in str(refusal.value) for key in keys)
    assert read(name, stream, columns=ColumnsConfig(**keys)) == expected


@pytest.mark.parametrize(
    ("name", "content", "stream", "warning"),
    [
        ("a.csv", table([["id", "text", "answer"], *TWO]), "style", "not used, in answer"),
        ("a.json", [{"prompt": "A?", "reply": "B.", "second": "C d."}], "dialogue", "in second"),
        ("a.csv", f"time,name,text\n{'9' * 400},Al,Hi.\n,Bo,Go.", "dialogue", "not understood"),
        ("a.txt", "2024-03-01\n2024-03-02\n2024-03-03", "style", "text is numbers or dates"),
        ("a.csv", "Is it?,Al\nIs he?,Bo\nIs she?,Al\nAm I?,Bo", "dialogue", "repeated names"),
    ],
)
def test_text_that_is_not_used_or_is_no_text_is_warned_of(name, content, stream, warning):
    (found,) = load(save(name, content), stream)[1].warnings
    assert warning in found


@pytest.mark.parametrize(
    ("name", "content", "stream", "message"),
    [
        ("a.txt", "Hi.\tHello.\nTea?\tYes.", "style", "as a dialogue has"),
        ("a.txt", "Hi.__eou__Hello.\nTea?__eou__Yes.", "style", "as a dialogue has"),
        ("a.xlsx", "PK", "dialogue", "a spreadsheet. Save it as CSV"),
        ("a.7z", "7z", "style", "an archive"),
        ("a.txt", "=====\nGuild: Farm\nChannel: general", "style", "DiscordChatExporter"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHi.", "dialogue", "is subtitles"),
    ],
)
def test_what_is_not_read_is_refused_by_name(name, content, stream, message):
    with pytest.raises(UserError, match=message):
        read(save(name, content), stream)


def test_subtitles_run_over_cues_and_a_meetings_name_their_speakers():
    def cues(*texts):
        timed = (
            f"cue-{at}\n00:0{at}.000 --> 00:0{at}.900 line:9\n{it}" for at, it in enumerate(texts)
        )
        return save("a.vtt", "\n\n".join(["WEBVTT", "NOTE made by hand", *timed]))

    film = cues(
        "[WIND]", "ORLA: If the tide turns,", "{\\an8}Bram &amp; I sail.", "♪ La la ♪", "- No."
    )
    assert read(film, "style") == [("If the tide turns, Bram & I sail.",), ("No.",)]
    film = cues("ORLA: We sail to...", "...Cork.\nAt dawn.", "Why?", "SAM: Well...", "No.")
    assert read(film, "style", "Orla") == [("At dawn.",), ("We sail to Cork.",)]
    assert [each.text for each in load(film, "style", "Orla")[1].skipped[1:]] == [
        "Why?",
        "Well...",
        "No.",
    ]
    meeting = cues("<v Al Q>Is it", "<v Al Q>far?</v>", "Bo: Not very.")
    assert read(meeting) == [(("Is it far?",), "Not very.")]


def test_a_title_names_no_split_unless_it_has_a_twin():
    for name in ("The Acid Test", "Chat with Dev", "Sea Tales Train", "Sea Tales Test", "Val set"):
        save(f"books/{name}.txt", name)
    assert load("books", "style")[0] == {
        "train": [("Chat with Dev",), ("Sea Tales Train",), ("The Acid Test",)],
        "validation": [("Val set",)],
        "test": [("Sea Tales Test",)],
    }


def test_the_overview_counts_the_speakers(cli):
    save("a.txt", "Al: Tea?\nBo: Yes.\nAL: Milk?\nBo: No.\nAl: Sugar?")
    keys = "data.style=a.txt", "data.speaker.style=bo"
    assert "Speakers: Al (3), Bo (2)\n" in cli("data", "quickstart", *keys).stdout
