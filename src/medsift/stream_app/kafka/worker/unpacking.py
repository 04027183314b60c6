"""Kafka messages to events and profiles."""

from collections.abc import Sequence
from operator import methodcaller
from typing import cast

from confluent_kafka import Message

from medsift.errors import MedsiftError
from medsift.stream_app.events import Event
from medsift.stream_app.kafka.decoding import Decoder
from medsift.stream_app.kafka.records import RecordKind
from medsift.stream_app.logs import describe
from medsift.stream_app.parsing import ParsedProfile, RecordParser, UnreadableRecord
from medsift.stream_app.settings import Settings

ReadHeaders = Sequence[tuple[str, bytes | None]]

_read_headers = methodcaller("headers")


def headers_of(message: Message) -> ReadHeaders:
    """Empty if a name is not UTF-8, for which the client returns a list that crashes Python.

    A plain call stops noticing that once the interpreter has specialized it; this one does not.
    """
    try:
        return cast(ReadHeaders, _read_headers(message) or ())
    except (UnicodeDecodeError, SystemError):
        message.set_headers([])  # or the next call would give the broken list
        return ()


class Unpacker:
    def __init__(self, settings: Settings) -> None:
        self._decoder = Decoder(settings.schema_registry)
        self._parser = RecordParser(settings.input)

    def read(
        self, kind: RecordKind, message: Message, headers: ReadHeaders
    ) -> Event | ParsedProfile:
        """Raises `UnreadableRecord`, even for a fault of ours: one record may not stop the rest."""
        try:
            record = self._decoder.decode(cast(bytes, message.value()), headers)
            if kind == "answer":
                return self._parser.answer(record)
            if kind == "question":
                return self._parser.question(record)
            return self._parser.profile(record, self._decoder.decode_key(message.key()))
        except MedsiftError:
            raise
        except Exception as error:
            raise UnreadableRecord("bad_value", f"reading failed: {describe(error)}") from None

    def deleted_physician(self, tombstone: Message) -> str:
        """The id in a tombstone's key, read by the rules for a profile's own."""
        return self._parser.profile({}, self._decoder.decode_key(tombstone.key())).physician_id
