"""The `[worker]` table."""

from medsift.stream_app.settings.section import Section


class WorkerSettings(Section):
    pass
