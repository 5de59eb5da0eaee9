"""Conversations in which the model is asked for what it was told.

Everyday dialogue has next to none, and a small model that is tuned on it forgets how to answer.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from stylejax.data.records import Dialogue


class _Fact(NamedTuple):
    """The ways to tell a fact, hear it, ask for it and answer, and its values, parted by `|`."""

    told: str
    heard: str
    asked: str
    answered: str
    values: str


_NAMES = (
    "Ada|Ben|Carla|Dev|Elena|Farid|Grace|Hugo|Ines|Jamal|Kate|Leo|Maya|Nils|Olga|Pablo|Quinn|Rosa|"
    "Sam|Tara|Umar|Vera|Will|Xenia|Yusuf|Zoe|Anton|Bella|Chen|Diana|Emil|Fiona|Greg|Hana|Ivan|Julia"
)
_NAME = _Fact(
    "My name is {}.|Hi, I'm {}.|Hello, my name is {}.|I am {}.|Call me {}.|Hi! My name's {}.",
    "It is good to meet you, {}.|Hello, {}. How are you today?|Welcome, {}. What brings you here?",
    "What is my name?|What's my name?|Do you remember my name?|Who am I?|Can you say my name?",
    "Your name is {}, as you told me.|You told me that your name is {}.|You are {}, of course.",
    _NAMES,
)
_FACTS = [
    *[_NAME] * 3,
    _Fact(
        "I live in {}.|I'm from {}.|I just moved to {}.",
        "What is it like in {}?|I have never been to {}.",
        "Where do I live?|Do you remember where I'm from?",
        "You live in {}, as you told me.|You said that it was {}.",
        "Lisbon|Oslo|Cairo|Denver|Kyoto|Lima|Perth|Dublin|Nairobi|Quebec|Madrid|Leeds",
    ),
    _Fact(
        "I am a {}.|I work as a {}.",
        "Do you like being a {}?|How long have you been a {}?",
        "What is my job?|What do I do for a living?",
        "You said that you are a {}.|You work as a {}, I believe.",
        "nurse|baker|pilot|teacher|farmer|dentist|plumber|lawyer|driver|painter|cook|soldier",
    ),
    _Fact(
        "My dog is called {}.|I have a dog named {}.",
        "How long have you had {}?|I would like to meet {}.",
        "What is my dog's name?|What's my dog called?",
        "Your dog is called {}, I believe.|You said that its name is {}.",
        _NAMES,
    ),
]
_GREETINGS = "Hello.|Nice to meet you.|I see.|Good to know.|How are you?"
_SHORT = 4
# This share ends at the telling. With none, "I'm Tom" gets "You are Tom, as you told me."
_HEARD = 1 / 3


def recall(dialogues: Sequence[Dialogue], count: int, lowercase: bool) -> list[Dialogue]:
    """Between the telling and the asking, most have a short exchange from `dialogues`."""
    random = Random(0)
    exchanges = ((pair.context[-1], pair.response) for pair in dialogues)
    short = [pair for pair in exchanges if all(len(turn.split()) <= _SHORT for turn in pair)]

    def pick(choices: str) -> str:
        return random.choice((choices.lower() if lowercase else choices).split("|"))

    def one(fact: _Fact) -> Dialogue:
        value = pick(fact.values)
        if random.random() < _HEARD:
            return Dialogue((pick(fact.told).format(value),), pick(fact.heard).format(value))
        between = random.choice(short) if short and random.random() < 0.75 else ()
        turns = pick(fact.told).format(value), pick(_GREETINGS), *between, pick(fact.asked)
        return Dialogue(turns, pick(fact.answered).format(value))

    return [one(random.choice(_FACTS)) for _ in range(count)]
