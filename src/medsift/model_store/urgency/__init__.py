"""A trained opinion on urgency, for the wordings that the rules lack (docs/urgency.md)."""
