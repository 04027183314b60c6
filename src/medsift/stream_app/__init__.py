"""Events to verdicts, and the edges that carry them. No feature or model maths here."""
