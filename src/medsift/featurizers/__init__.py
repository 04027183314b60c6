"""Text and profiles to arrays. No Kafka, files or models here."""

VERSION = 1
"""Raised whenever the same text would give other features. Bundles are checked against it."""
