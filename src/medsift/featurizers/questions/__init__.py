"""Features of a question: those of the served heads, and those of the two papers."""
