"""The `[review]` table."""

from medsift.stream_app.settings.section import Section


class ReviewSettings(Section):
    pass
