"""Characters that act on a terminal or a page, or hide in it, instead of being shown."""

import regex

# The joiners are not among them, since emoji and several scripts are spelled with those.
CONTROLS = regex.compile(
    r"(?!\n)[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\u200b\u2060-\u206f\ufeff\ufff9-\ufffb]"
)
_COLOUR = regex.compile(r"\x1b\[[\d;]*m")


def one_line(text: str) -> str:
    return " ".join(CONTROLS.sub(" ", _COLOUR.sub("", text)).split())
