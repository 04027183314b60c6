"""The profiles and reviews that every worker holds whole, whichever answers it is given."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, cast

import msgspec
import structlog
from confluent_kafka import Message

from medsift.featurizers.profile import Profile
from medsift.stream_app.kafka.decoding import RegistryUnavailable
from medsift.stream_app.kafka.reading import Reader
from medsift.stream_app.kafka.worker.unpacking import Unpacker, headers_of
from medsift.stream_app.parsing import ParsedProfile, UnreadableRecord
from medsift.stream_app.reviews import Review, decode_review, review_key
from medsift.stream_app.settings import Settings
from medsift.stream_app.verdicts import Verdict

_pack = msgspec.msgpack.Encoder().encode
_unpack_values = msgspec.msgpack.Decoder(tuple[float | None, ...]).decode
_unpack_verdict = msgspec.msgpack.Decoder(Verdict).decode

log = structlog.get_logger()


class PackedProfiles(Mapping[str, Profile]):
    """Profiles in a quarter of the memory. Most values are whole, and take one to five bytes."""

    def __init__(self) -> None:
        self._packed: dict[str, bytes] = {}

    def put(self, physician_id: str, profile: Profile) -> None:
        self._packed[physician_id] = _pack(
            [
                int(value)
                if value is not None and 0 <= value < 4e9 and value.is_integer()
                else value
                for value in msgspec.structs.astuple(profile)
            ]
        )

    def remove(self, physician_id: str) -> None:
        self._packed.pop(physician_id, None)

    def __getitem__(self, physician_id: str) -> Profile:
        return Profile(*_unpack_values(self._packed[physician_id]))

    def get(self, physician_id: str, default: Any = None) -> Any:
        """As inherited, without the cost of an exception for each missing profile."""
        return self[physician_id] if physician_id in self._packed else default

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)


class Tables:
    """Follows the profiles and reviews topics."""

    def __init__(self, settings: Settings, unpacker: Unpacker) -> None:
        self.profiles = PackedProfiles()
        self._reviews: dict[bytes | None, bytes] = {}
        self._unpacker = unpacker
        self._profiles_topic = settings.topic.profiles
        # A platform's open transaction on these topics must not hold up every verdict.
        topics = [settings.topic.profiles, settings.topic.reviews]
        self._reader = Reader(settings, topics, wait_for_open=False, patience=5)
        self._interrupted: tuple[Message, Iterator[Message]] | None = None

    def catch_up(self, go_on: Callable[[], bool]) -> bool:
        """Take in all that was committed before this call. False if `go_on` ended it early."""
        if self._interrupted:
            message, rest = self._interrupted
            self._apply(message)
            self._interrupted = None
            if not self._apply_all(rest, go_on):
                return False
        return self._apply_all(self._reader.catch_up(), go_on)

    def reviewed(self, verdict: Verdict) -> Verdict:
        """The reviewer's verdict on this very text, if there is one; else the verdict given.

        Observe-only mode may have ended since the review, so the new verdict says if it holds.
        """
        if self._reviews and verdict.content_hash:
            key = review_key(verdict.answer_id, verdict.content_hash).encode()
            if packed := self._reviews.get(key):
                return msgspec.structs.replace(_unpack_verdict(packed), enforced=verdict.enforced)
        return verdict

    def close(self) -> None:
        self._reader.close()

    def _apply_all(self, messages: Iterator[Message], go_on: Callable[[], bool]) -> bool:
        for count, message in enumerate(messages, 1):
            try:
                self._apply(message)
            except RegistryUnavailable:
                self._interrupted = message, messages
                raise
            if count % 1000 == 0 and not go_on():
                return False
        return True

    def _apply(self, message: Message) -> None:
        if message.topic() != self._profiles_topic:
            self._apply_review(message)
            return
        with suppress(UnreadableRecord):  # the one worker that is assigned the record reports it
            if message.value() is None:
                self.profiles.remove(self._unpacker.deleted_physician(message))
            else:
                read = self._unpacker.read("profile", message, headers_of(message))
                physician_id, profile, _ = cast(ParsedProfile, read)
                self.profiles.put(physician_id, profile)

    def _apply_review(self, message: Message) -> None:
        if (value := message.value()) is None:
            self._reviews.pop(message.key(), None)
            return
        try:
            review = decode_review(value)
        except (msgspec.DecodeError, UnicodeDecodeError):
            log.error(
                "review_unreadable",
                topic=message.topic(),
                partition=message.partition(),
                offset=message.offset(),
            )
            return
        if isinstance(review, Review):
            self._reviews[review.key.encode()] = _pack(review.verdict)
