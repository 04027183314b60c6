"""Counts what a read_committed reader finds on a topic against what must be there."""

from collections import Counter

import msgspec

from tests.support.kafka import stream_messages


def values(settings, topic, isolation="read_committed"):
    for message in stream_messages(settings, topic, isolation=isolation):
        yield msgspec.json.decode(message.value())


def audit(settings, topic, expected, identify=lambda value: value["answer_id"]):
    """Print the outcome, and say whether each expected record is there once and no other is."""
    found = Counter(map(identify, values(settings, topic)))
    lost = len(expected - found.keys())
    doubled = found.total() - len(found)
    stray = len(found.keys() - expected)
    written = sum(1 for _ in stream_messages(settings, topic, isolation="read_uncommitted"))
    print(
        f"{topic.removeprefix(settings.topic_prefix)}: {len(expected):,} expected, {lost:,} lost, "
        f"{doubled:,} doubled, {stray:,} stray ({written - found.total():,} written and aborted)"
    )
    return lost == doubled == stray == 0


def conclude(*checks):
    print("PASSED" if all(checks) else "FAILED")
    return 0 if all(checks) else 1
