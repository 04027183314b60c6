"""The `[input]` table."""

from medsift.stream_app.settings.section import Section


class InputSettings(Section):
    pass
