"""Measuring a model on labelled examples. Never imported when serving."""
