"""A batch of input records to everything that must be written for it."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import cast

import msgspec
from confluent_kafka import Message

from medsift.stream_app.events import Event
from medsift.stream_app.kafka.records import (
    DeadLetter,
    Headers,
    Outgoing,
    RecordKind,
    dead_letter_record,
    verdict_records,
)
from medsift.stream_app.kafka.worker.job import Job
from medsift.stream_app.kafka.worker.tables import Tables
from medsift.stream_app.kafka.worker.unpacking import ReadHeaders, Unpacker, headers_of
from medsift.stream_app.moderator import Moderator
from medsift.stream_app.parsing import ParsedProfile, UnreadableRecord
from medsift.stream_app.verdicts import Routing, Source, Verdict

_TRACE_BYTES = 8192  # the most that W3C baggage may hold


class Judged(msgspec.Struct):
    """`records` is what to write. The rest is what to count and log once that has landed."""

    records: list[Outgoing] = msgspec.field(default_factory=list)
    verdicts: list[Verdict | Routing] = msgspec.field(default_factory=list)
    timestamps: list[int] = msgspec.field(default_factory=list)
    dead_letters: list[DeadLetter] = msgspec.field(default_factory=list)
    unknown_profile_fields: set[str] = msgspec.field(default_factory=set)


class Judge:
    def __init__(
        self, job: Job, unpacker: Unpacker, tables: Tables, trace_headers: frozenset[str]
    ) -> None:
        self._kinds: Mapping[str, RecordKind] = job.inputs
        self._outputs = job.outputs
        self._unpacker = unpacker
        self._tables = tables
        self._trace_names = {name.lower() for name in trace_headers}

    def judge(self, messages: list[Message], moderator: Moderator, letter_room: int) -> Judged:
        """Verdicts keep their records' order, so that an edit's comes after the original's."""
        judged = Judged()
        events: list[Event] = []
        # With each source goes its verdict, or None if that is to come from the next event.
        due: list[tuple[Source, Headers | None, Verdict | None]] = []
        for message in messages:
            if message.value() is None:
                continue
            source = Source(message.topic(), message.partition(), message.offset())  # type: ignore[arg-type]
            kind = self._kinds[source.topic]
            headers = headers_of(message)
            trace = self._trace(headers) if headers else None
            try:
                read = self._unpacker.read(kind, message, headers)
            except UnreadableRecord as error:
                letter = _dead_letter(kind, error, source, message).cut_to(letter_room)
                judged.dead_letters.append(letter)
                judged.records.append(dead_letter_record(self._outputs, letter, trace))
                if kind == "answer" and error.answer_id:
                    ids = error.answer_id, error.question_id, error.physician_id
                    due.append((source, trace, moderator.unreadable(*ids)))
                continue
            if isinstance(read, ParsedProfile):
                judged.unknown_profile_fields.update(read.unknown_fields)
            else:
                events.append(read)
                due.append((source, trace, None))
                judged.timestamps.append(message.timestamp()[1])

        scored = iter(moderator.moderate(events, self._tables.profiles))
        for source, trace, unreadable in due:
            verdict = unreadable or next(scored)
            if isinstance(verdict, Verdict):
                verdict = self._tables.reviewed(verdict)
            verdict = msgspec.structs.replace(verdict, source=source)
            judged.verdicts.append(verdict)
            judged.records += verdict_records(self._outputs, verdict, trace)
        return judged

    def _trace(self, headers: ReadHeaders) -> Headers:
        """The last of each name and none too long, so that a verdict always fits its topic."""
        return list(
            {
                name.lower(): (name, value)
                for name, value in headers
                if name.lower() in self._trace_names and len(value or b"") <= _TRACE_BYTES
            }.values()
        )


def _dead_letter(
    kind: RecordKind, error: UnreadableRecord, source: Source, message: Message
) -> DeadLetter:
    value = cast(bytes, message.value())
    return DeadLetter(
        kind=kind,
        cause=error.cause,
        message=str(error),
        source=source,
        failed_at=datetime.now(UTC),
        answer_id=error.answer_id,
        question_id=error.question_id,
        physician_id=error.physician_id,
        key=message.key(),
        value=value,
        headers=headers_of(message),
        size=len(value),
    )
