"""The `[schema_registry]` table."""

from medsift.stream_app.settings.section import Section


class SchemaRegistrySettings(Section):
    pass
