"""The one way in which medsift compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compile with Numba on first call, and keep the machine code for later processes.

    Sums may be reordered so that they vectorize. The order is fixed for a given loop length,
    so a row's result still does not depend on its batch.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(
        function
    )
    with suppress(RuntimeError):  # no writable folder: every process compiles for itself
        compiled.enable_caching()
    return cast(F, compiled)
