"""Bundles for tests."""

from msgspec.structs import replace

from medsift.model_store.bundle import Bundle
from medsift.model_store.registry import Registry


def starter_twin(seed):
    """A bundle that scores as the starter does, under another id."""
    entries = Registry().open("starter").unpack()
    return Bundle.pack([replace(e, origin=replace(e.origin, seed=seed)) for e in entries])
