"""Links and email addresses, also with the dots and the @ spelled out or spaced."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.texts import Texts
from medsift.stream_app.rules.characters import Surface
from medsift.stream_app.rules.detail import EMAIL_ADDRESS, WEB_LINK, Detail
from medsift.stream_app.rules.public import is_public_host

# Endings that are no English word, and so count after a spaced or spelled-out dot too.
_PLAIN_ENDING = r"(?:c ?[o0] ?m|cn|net|org)(?![a-z0-9])"
_ENDINGS = frozenset(
    "com cn net org cc co io me ly gl top vip xyz info biz site shop store club online link app "  # noqa: SIM905
    "health clinic care uk hk tw ca au de ru tv edu gov int ai sg jp kr fr nz eu wang xin ltd fun "
    "tech website example".split()
)
_WORD_ENDINGS = frozenset(
    ("me", "top", "site", "shop", "store", "link", "care", "health", "ca", "co", "ai", "fun")
)
_LABEL = r"[a-z0-9][a-z0-9_-]{0,62}+"
_SPELLED_DOT = r" ?(?:[(\[{【]? ?(?:点|dot|dian) ?[)\]}】]?|[(\[{【]\.[)\]}】]) ?"
_LOOSE_DOT = r" ?[.。·,、*] ?"
_DOT = rf"(?:\.|{_SPELLED_DOT}|(?<=www)(?:{_LOOSE_DOT}| )|(?:{_LOOSE_DOT}| )(?={_PLAIN_ENDING}))"
_HOST = rf"{_LABEL}(?:{_DOT}(?:{_PLAIN_ENDING}|{_LABEL})){{1,8}}"
_AT = r"(?: ?(?:@|艾特|[(\[{【] ?at ?[)\]}】]|#) ?| at (?![\w.+-]{1,64}+@))"
_ADDRESS = re.compile(
    rf"(?<![a-z0-9])(?:(?P<scheme>h[tx]{{2}}ps?:? ?/{{1,2}} ?)"
    rf"|(?P<user>[a-z0-9][a-z0-9._+-]{{0,63}}+)(?P<at>{_AT}))?"
    rf"(?P<host>{_HOST})(?=(?P<rest>[/:?#@][!#-;=?-~]{{0,500}}+)?)"
)
_MAILBOX = re.compile(
    r"(?<![a-z0-9])([a-z0-9][a-z0-9._-]{3,63}+) ?(?:@|艾特|的| at ) ?"
    r"(qq|163|126|gmail|hotmail|outlook|yahoo|foxmail|sina|icloud)(?![a-z0-9]| ?[.。点]| dot)"
)
_DOTS = re.compile(rf"{_SPELLED_DOT}|{_LOOSE_DOT}| ")
_DOSE = re.compile(r"[\d.]+[a-z]{1,4}")  # 20mg@bedtime.Then


def rows_with_at_signs(texts: Texts) -> NDArray[np.int64]:
    at: NDArray[np.int64] = np.flatnonzero(texts.codes == ord("@"))
    return texts.offsets.searchsorted(at, "right") - 1


def find_addresses(surface: Surface) -> Iterator[Detail]:
    text = surface.text
    for found in _ADDRESS.finditer(text):
        written = found["host"]
        host = re.sub(
            r"c\.?[o0]\.?m$", "com", written if _is_plain(written) else _DOTS.sub(".", written)
        )
        mailed = found["user"] and (found["at"] != " at " or " dot " in written)
        rest = (found["rest"] or "").rstrip(".,;:!?)'")
        evident = found["scheme"] or _is_plain_email(found)
        if not (evident or _is_host(host, written, marked=bool(mailed or rest))):
            continue
        if surface.has_look_alikes(*found.span("host")):  # another host than the one it reads as
            host += ".invalid"
        if mailed:
            yield Detail(
                EMAIL_ADDRESS, f"{found['user']}@{host}", surface.span_as_sent(*found.span())
            )
            continue
        start = found.start() if found["scheme"] else found.start("host")
        span = surface.span_as_sent(start, found.end("host") + len(rest))
        if "@" in rest.partition("/")[0]:  # what stands before the @ is only a user name
            host = rest.partition("/")[0].rpartition("@")[2]
        yield Detail(WEB_LINK, host, span, public=is_public_host(host))
    for found in _MAILBOX.finditer(text):
        yield Detail(
            EMAIL_ADDRESS, f"{found[1]}@{found[2]}.com", surface.span_as_sent(*found.span())
        )


def _is_plain(written: str) -> bool:
    return written.isascii() and not any(mark in written for mark in " ([{,*")


def _is_plain_email(found: re.Match[str]) -> bool:
    """Written out in full, an email address counts whatever its ending."""
    ending = found["host"].rpartition(".")[2]
    in_full = found["at"] == "@" and _is_plain(found["host"])
    return in_full and len(ending) > 1 and ending.isalpha() and not _DOSE.fullmatch(found["user"])


def _is_host(host: str, written: str, marked: bool) -> bool:
    """A missing space after a full stop ("see a doctor.Top tip") does not make a link."""
    labels = host.split(".")
    if (labels[0] == "www" and len(labels) > 2) or "com" in labels[1:-1]:
        return True
    if labels[-1] not in _ENDINGS:
        return False
    if marked:
        return True
    if re.fullmatch(r"[\w-]+(?:[,、 ]|\. ) ?(?:net|org|cn|com)", written) and not written.endswith(
        " com"
    ):
        return False
    return len(labels[-2]) > 1 and not (
        labels[-1] in _WORD_ENDINGS and host.replace(".", "").isalpha()
    )
