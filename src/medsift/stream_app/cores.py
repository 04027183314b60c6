"""Getting the most from a machine's cores."""

import gc
import os


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def spare_the_collector() -> None:
    """Batches make no cycles, so searching them, and all that is loaded by now, is waste."""
    gc.freeze()
    gc.set_threshold(100_000)
