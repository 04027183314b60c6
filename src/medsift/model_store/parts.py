"""What training hands to storage, and storage to serving."""

from typing import Any

import msgspec
from numpy.typing import NDArray


class Part(msgspec.Struct, frozen=True):
    """One task's model for one language: JSON values and numeric arrays, nothing executable."""

    method: str
    meta: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
