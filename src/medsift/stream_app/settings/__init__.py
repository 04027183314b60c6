"""Settings, from options, then `MEDSIFT_*` variables, then a TOML file, then defaults."""

from medsift.stream_app.settings.root import Settings, load_settings

__all__ = ["Settings", "load_settings"]
