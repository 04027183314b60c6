"""The worker, mounted in a user's own Faust app."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Any

import faust
import structlog
from confluent_kafka import Message
from faust.types import AgentT, StreamT
from mode import Service

from medsift.errors import MedsiftError
from medsift.stream_app.faust.batches import in_batches
from medsift.stream_app.faust.handover import Handover
from medsift.stream_app.faust.transport import raw_topic, read_committed
from medsift.stream_app.kafka.transactions import new_transactional_id
from medsift.stream_app.kafka.worker.job import live_job
from medsift.stream_app.kafka.worker.live import work
from medsift.stream_app.kafka.worker.starting import prepare_topics
from medsift.stream_app.kafka.worker.stopping import Stop
from medsift.stream_app.logs import configure_logging, describe
from medsift.stream_app.settings import Settings, load_settings


def mount(app: faust.App, config: str | Path | None = None, **options: Any) -> AgentT[Any]:
    """Judge answers and route questions in `app`, as `medsift run` does but at least once.

    Settings come from `options`, `MEDSIFT_*` variables and the `config` file, and the brokers
    from the app. From now on the whole app reads committed records only.
    """
    config = config or os.environ.get("MEDSIFT_CONFIG")
    brokers = ",".join(
        f"{url.host_subcomponent or '127.0.0.1'}:{url.port or 9092}"
        for url in app.conf.broker_consumer
    )
    settings = load_settings(
        Path(config) if config else None, **{"bootstrap_servers": brokers, **options}
    )
    if not structlog.is_configured():
        configure_logging(settings.log_level)
        # Faust will replace sys.stderr with something that makes each line a warning of its own.
        structlog.configure(logger_factory=structlog.WriteLoggerFactory(sys.stderr))
    read_committed(app)
    worker = _MountedWorker(settings)
    app.add_dependency(worker)  # the first to start and the last to stop

    @app.agent(raw_topic(app, *live_job(settings).inputs), name="medsift")
    async def moderate(stream: StreamT[Any]) -> None:
        """Judge answers and route questions."""
        await in_batches(stream, worker.judge, linger=0.05)

    return moderate


class _MountedWorker(Service):
    """Runs the worker's own loop in a thread, so that scoring does not hold up other agents."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._handover = Handover()
        self._stop = Stop()

    async def on_start(self) -> None:
        """Before Faust subscribes, which would create a missing topic without compaction."""
        await asyncio.to_thread(prepare_topics, self._settings, live_job(self._settings))
        self.add_future(asyncio.to_thread(self._work))

    async def on_stop(self) -> None:
        self._stop.ask()

    async def judge(self, messages: list[Message]) -> None:
        """Return once all that is written for these records is committed."""
        await asyncio.wrap_future(self._handover.give(messages))

    def _work(self) -> None:
        job, writer = live_job(self._settings), new_transactional_id(self._settings, "faust")
        try:
            work(self._settings, job, writer, 0, self._stop, self._handover)
        except MedsiftError:
            raise
        except Exception as error:  # Faust would log its message, which may quote a patient
            raise MedsiftError(f"The medsift agent failed: {describe(error)}") from None
