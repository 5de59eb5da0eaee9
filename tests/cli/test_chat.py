import pytest

import stylejax
from cases import sharpened
from stylejax.runs.run import MAX_CHARACTERS


@pytest.fixture
def chat(cli, monkeypatch):
    def talk(run, *lines, options=()):
        monkeypatch.setattr("stylejax.runs.run.load_to_reply", lambda *_, **__: run)
        result = cli("chat", "run", *options, stdin="\n".join(lines))
        assert result.exit_code == 0
        return result

    return talk


@pytest.fixture(scope="module")
def sharp(trained):
    return sharpened(trained, "decode.radius=3", "decode.relevance_weight=0.75", spread=0.3)


@pytest.fixture
def heard(trained, monkeypatch):
    """What the method is asked. It replies with the count of those requests."""
    calls = []

    def candidates(snapshot, context, strength, seed):
        calls.append((context, strength))
        return [stylejax.Candidate(f"r{len(calls)}")]

    monkeypatch.setattr(trained._method, "candidates", candidates)
    return calls


def test_it_keeps_the_history_until_reset_and_the_strength_beyond(trained, heard, chat):
    lines = "a", "/strength 2", "b", "/reset", "c", "/quit", "d"
    assert chat(trained, *lines, options=["--strength", "0"]).stdout == "r1\nr2\nr3\n"
    assert heard == [(("a",), 0), (("a", "r1", "b"), 2), (("c",), 2)]


def test_a_strength_above_one_is_set_with_a_caution(trained, chat):
    notices = chat(trained, "/strength 1", "/strength 5").stderr.splitlines()
    assert ["usual range is 0 to 1" in notice for notice in notices] == [False, True]


def test_a_long_chat_keeps_only_its_latest_turns(trained, heard, chat):
    assert len(chat(trained, *(f"{at:0300}" for at in range(200))).stdout.split()) == 200
    context = heard[-1][0]
    assert context[-2:] == ("r199", f"{199:0300}")
    assert sum(map(len, context)) == MAX_CHARACTERS


def test_a_mistake_gets_a_message_and_changes_nothing(trained, heard, chat):
    mistakes = {
        "/strenght 1": "Did you mean /strength?",
        "/strength high": "'high' is not a number",
        "/strength nan": "must be from 0 to 100",
        "/reset now": "takes nothing",
        "/candidates": "no reply yet",
        "/\x1b[2J": "unknown command /\\x1b[2J",
        " ": "nothing to reply to",
    }
    result = chat(trained, "/strength 1", *mistakes, "a")
    warnings = result.stderr.splitlines()[1:]
    assert all(it in line for it, line in zip(mistakes.values(), warnings, strict=True))
    assert heard == [(("a",), 1)]


@pytest.mark.parametrize("strength", [0, 1])
def test_the_candidates_shown_are_the_ranking_that_chose_the_reply(sharp, chat, strength):
    result = chat(sharp, "Hello.", options=["--candidates", "--strength", strength, "--seed", 3])
    reply, _, *lines = result.stdout.splitlines()
    totals, relevances, styles, texts = zip(*(it.split(maxsplit=3) for it in lines), strict=True)
    assert [reply] == [texts[0]] == sharp.respond(["Hello."], strength, seed=3)
    assert len(set(texts)) == len(texts) > 1
    assert list(totals) == sorted(totals, reverse=True)
    if strength == 0:
        assert (totals, set(styles)) == (relevances, {"-"})
        return
    for total, relevance, style in zip(totals, relevances, styles, strict=True):
        mixed = 0.75 * float(relevance) + 0.25 * float(style)
        assert float(total) == pytest.approx(mixed, abs=0.0011)


def test_a_method_that_ranks_nothing_says_so(run_of, chat):
    result = chat(run_of("mpdl"), "Hello.", "/candidates")
    assert result.stdout.splitlines() == run_of("mpdl").respond(["Hello."])
    assert "ranks no candidates" in result.stderr
