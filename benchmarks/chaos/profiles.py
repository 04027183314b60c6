"""A worker's memory and start-up time with a large profiles topic."""

import sys
import time

from benchmarks.chaos import stage
from benchmarks.chaos.audit import conclude
from tests.support.kafka import produce, read_json, wait_for
from tests.support.workers import answer, medsift_process


def main():
    args = stage.options(__doc__, 1_000_000, needs_data=False).parse_args()
    with stage.stage() as (_, settings, _):
        start_up(settings, 0)
        profiles = stage.made_up_profiles(args.size, args.seed)
        produce(settings, settings.topic.profiles, profiles, key="physician_id")
        verdict, megabytes = start_up(settings, args.size)
        return conclude(verdict["profile"] == "found", megabytes < 1000)


def start_up(settings, size):
    """Time a worker up to its verdict on an answer by the physician who was written last."""
    record, topic = answer(size, physician_id=f"d{size - 1}"), settings.topic
    produce(settings, topic.answers, [record])

    def verdict():
        found = read_json(settings, topic.moderation)
        return next((each for each in found if each["answer_id"] == record["answer_id"]), None)

    started = time.monotonic()
    with medsift_process(settings, "run") as worker:
        worker.wait_for_event("ready")
        ready, cpu = time.monotonic() - started, stage.cpu_seconds(worker)
        found, megabytes = wait_for(verdict, "the verdict"), stage.megabytes(worker)
        print(
            f"{size:>9,} profiles: ready after {ready:.1f} s ({cpu:.1f} s of CPU), first verdict "
            f"after {time.monotonic() - started:.1f} s, {megabytes} MB"
        )
        worker.stop()
    return found, megabytes


if __name__ == "__main__":
    sys.exit(main())
