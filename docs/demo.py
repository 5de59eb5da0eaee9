"""What `make demo` prints once it has trained `quickstart`. The model has seen none of these."""

import click

import stylejax

CONTEXTS = [
    "Hi, how have you been lately?",
    "I can't find my keys anywhere.",
    "I think it's going to rain today.",
    "Would you like some tea?",
    "We just missed our train.",
    "Somebody stole my wallet!",
]

run = stylejax.load("runs/quickstart")
replies = {strength: run.respond(CONTEXTS, strength=strength) for strength in (0, 0.75, 1)}
for at, context in enumerate(CONTEXTS):
    click.echo(f"\n> {context}")
    for strength, texts in replies.items():
        click.echo(f"  strength {strength:<5} {texts[at]}")
