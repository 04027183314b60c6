"""Streaming moderation and routing for online health Q&A."""
