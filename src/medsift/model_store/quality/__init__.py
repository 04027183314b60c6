"""The answer-quality model: its settings, training and scoring."""
