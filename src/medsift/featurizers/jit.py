"""The one way in which medsift compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., object])


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache loads the whole compiler, and SciPy, before it looks. Machine code that is
    already there needs only the runtime, which is quicker and smaller. A kernel that calls
    NumPy's reductions or searches, as `array.max()` does, brings SciPy back.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: F) -> F:
    """Compile with Numba on first call, and keep the machine code for later processes.

    Sums may be reordered so that they vectorize. The order is fixed for a given loop length,
    so a row's result still does not depend on its batch.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(
        function
    )
    with suppress(RuntimeError):  # no writable folder: every process compiles for itself
        compiled._cache = _QuickCache(function)
    return cast(F, compiled)
