"""The `[habits]` table."""

from medsift.stream_app.settings.section import Section


class HabitsSettings(Section):
    pass
