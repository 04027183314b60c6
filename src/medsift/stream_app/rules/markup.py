"""An answer from a rich-text editor as a browser shows it, with every index kept."""

import html
import re

from medsift.stream_app.rules.characters import INVISIBLE

_MARKUP = re.compile(r"</?([a-z][a-z0-9]*+)(?:[\s/][^<>]*+)?>|&#?\w{1,32}+;", re.I | re.A)
_INLINE = re.compile(r"[abisu]|big|code|del|em|font|img|ins|mark|small|span|strong|wbr", re.I)


def as_rendered(text: str) -> str:
    """Tags and entities replaced by what they show, padded with invisible characters."""
    return _MARKUP.sub(_render, text) if "<" in text or "&" in text else text


def _render(found: re.Match[str]) -> str:
    if tag := found[1]:
        shown = "" if _INLINE.fullmatch(tag) else "\n"
    else:
        shown = html.unescape(found[0])
    return shown.ljust(len(found[0]), INVISIBLE)
