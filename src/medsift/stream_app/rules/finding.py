"""What a rule reports."""

import msgspec

from medsift.stream_app.verdicts import Reason


class Finding(msgspec.Struct, frozen=True, gc=False):
    """A reason to hold an answer. Only a `certain` finding can block it."""

    reason: Reason
    certain: bool
