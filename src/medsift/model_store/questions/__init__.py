"""Topics and resource of a question: the served heads, and the methods of the two papers."""
