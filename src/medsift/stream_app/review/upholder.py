"""Sends a decision again where a worker's verdict has overtaken it.

A worker reads the reviews before it judges a batch, so it misses one that lands before its commit.
"""

import sqlite3
import threading
from typing import Self

import structlog

from medsift.errors import BrokerError
from medsift.stream_app.kafka.records import Outgoing, verdict_records
from medsift.stream_app.logs import describe
from medsift.stream_app.review.follower import Follower
from medsift.stream_app.review.index.items import overtaken_verdicts
from medsift.stream_app.review.ledger import Ledger
from medsift.stream_app.settings import Settings
from medsift.stream_app.verdicts import Verdict

_CHECK_SECONDS = 0.5

log = structlog.get_logger()


class Upholder:
    """Inside a `with` block, it keeps watch on a thread of its own."""

    def __init__(self, settings: Settings, follower: Follower) -> None:
        self._topics = settings.topic
        self._follower = follower
        self._ledger = Ledger(settings)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="review-upholder", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def uphold(self) -> None:
        # Every decision looks overtaken until its own verdict has been read.
        if self._suspected() and self._due():
            self._ledger.write(self._due)
            log.info("decisions_sent_again")

    def _suspected(self) -> list[Verdict]:
        with self._follower.index.reading() as db:
            return overtaken_verdicts(db)

    def _due(self) -> list[Outgoing]:
        self._follower.catch_up(await_verdicts=True)
        return [
            record
            for verdict in self._suspected()
            for record in verdict_records(self._topics, verdict)
        ]

    def _run(self) -> None:
        failing = False
        while not self._stopping.wait(_CHECK_SECONDS):
            if self._follower.failing or self._follower.is_behind:
                continue
            try:
                self.uphold()
                failing = False
            except (BrokerError, sqlite3.Error) as error:
                if not failing:
                    problem = str(error) if isinstance(error, BrokerError) else describe(error)
                    log.warning("decisions_not_checked", problem=problem)
                failing = True
