"""The worker, when Faust does the reading."""

import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import cast

import structlog
from confluent_kafka import Message

from medsift.stream_app.kafka.reading import Partition
from medsift.stream_app.kafka.transactions import Consumed
from medsift.stream_app.kafka.worker.health import serving
from medsift.stream_app.kafka.worker.intake import Batch, Intake
from medsift.stream_app.kafka.worker.judging import Judge
from medsift.stream_app.kafka.worker.live import _keep_compacting, _refresh
from medsift.stream_app.kafka.worker.loop import Worker
from medsift.stream_app.kafka.worker.tables import Tables
from medsift.stream_app.loading import LiveModerator

_WAIT_SECONDS = 0.2

log = structlog.get_logger()


class Handover:
    """Passes records from the event loop to the worker's thread. Faust commits their offsets."""

    def __init__(self) -> None:
        self._given: SimpleQueue[tuple[list[Message], Future[None]]] = SimpleQueue()
        self._left: list[Message] = []
        self._finished: Future[None] = Future()

    def give(self, records: list[Message]) -> Future[None]:
        """The future is done when the worker has committed what it wrote for every record."""
        finished: Future[None] = Future()
        finished.set_running_or_notify_cancel()  # so that it cannot be cancelled under the worker
        self._given.put((records, finished))
        return finished

    def take(self, limit: int) -> Batch | None:
        """A batch that is not reported `done` is taken again."""
        if not self._left:
            with suppress(Empty):
                self._left, self._finished = self._given.get(timeout=_WAIT_SECONDS)
        return Batch(self._left[:limit], cast(Consumed, None)) if self._left else None

    def done(self, batch: Batch) -> None:
        self._left = self._left[len(batch.records) :]
        if not self._left:
            self._finished.set_result(None)

    def lag(self) -> dict[Partition, int]:
        return {}


class HandedWorker(Worker):
    def serve(self, handover: Handover) -> None:
        """Take the worker's turns on what Faust hands over, until asked to stop."""
        settings, options = self._settings, self._settings.worker
        live = LiveModerator(settings)
        refresh = partial(_refresh, live, options.refresh_seconds, self.metrics, self._stop)
        for chore in (refresh, partial(_keep_compacting, settings)):
            threading.Thread(target=chore, daemon=True).start()
        with (
            serving(self.health, self.metrics.registry, options.metrics_host, options.metrics_port),
            closing(Tables(settings, self._unpacker)) as tables,
        ):
            while not (self._stop.asked or self._attempt(partial(self._load, tables))):
                pass
            judge = Judge(self._job, self._unpacker, tables, options.trace_headers)
            turn = partial(self._turn, cast(Intake, handover), tables, judge, lambda: live.current)
            log.info("ready", model=live.current.model.id, policy=live.current.policy.id)
            while not self._stop.asked:
                self._attempt(turn)
