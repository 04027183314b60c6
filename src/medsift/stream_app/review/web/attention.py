"""Which waiting answers to pass over when a reviewer asks for the next one."""

import threading
import time
from collections import defaultdict

_SKIP_SECONDS = 1800
_OPEN_SECONDS = 180


class Attention:
    """A courtesy within one process. It is the desk that prevents conflicts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._skipped: defaultdict[str, dict[int, float]] = defaultdict(dict)
        self._open: dict[str, tuple[int, float]] = {}

    def skip(self, reviewer: str, item: int) -> None:
        with self._lock:
            self._skipped[reviewer][item] = time.monotonic() + _SKIP_SECONDS

    def forget_skips(self, reviewer: str) -> None:
        with self._lock:
            self._skipped.pop(reviewer, None)

    def opened(self, reviewer: str, item: int) -> None:
        with self._lock:
            self._open[reviewer] = item, time.monotonic() + _OPEN_SECONDS

    def open_elsewhere(self, reviewer: str) -> dict[int, str]:
        """The items that other reviewers have before them, with their names."""
        with self._lock:
            return {
                item: other
                for other, (item, until) in self._open.items()
                if other != reviewer and time.monotonic() < until
            }

    def passed_over(self, reviewer: str) -> set[int]:
        with self._lock:
            now, skipped = time.monotonic(), self._skipped[reviewer]
            self._skipped[reviewer] = {item: end for item, end in skipped.items() if now < end}
            mine = set(self._skipped[reviewer])
        return mine | set(self.open_elsewhere(reviewer))
