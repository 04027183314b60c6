"""What the readers of phone numbers, accounts and links share."""

import re
from collections.abc import Iterator

import msgspec

from medsift.stream_app.rules.characters import Surface
from medsift.stream_app.rules.reading import Reading

PHONE_NUMBER, CHAT_ACCOUNT = "phone-number", "chat-account"
WEB_LINK, EMAIL_ADDRESS = "web-link", "email-address"

_LABEL_REACH = 48  # characters
_WORD = re.compile(r"[a-z]+|\w")


class Detail(msgspec.Struct, frozen=True, gc=False):
    """A way to reach someone. A `public` one, such as a crisis line, is no violation."""

    rule: str
    value: str
    span: tuple[int, int]
    public: bool = False


class Label(msgspec.Struct, frozen=True, gc=False):
    """A word such as 电话, at `start` in the text as sent, and the `gap` before its value."""

    name: str
    start: int
    gap: str

    @property
    def distance(self) -> int:
        return len(_WORD.findall(self.gap))


def labels_before(reading: Reading, surface: Surface, index: int) -> Iterator[Label]:
    """The labels in the sentence that leads up to `surface.text[index]`, nearest first."""
    start, _ = surface.span_as_sent(index, index + 1)
    for cue in reversed(reading.over(start - _LABEL_REACH, start)):
        if cue.name.endswith("-label") and cue.end <= start:
            label = Label(cue.name, cue.start, surface.text[surface.index_of(cue.end) : index])
            if "。" in label.gap and label.distance:
                return
            yield label
