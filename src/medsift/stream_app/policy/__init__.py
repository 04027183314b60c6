"""A platform's policy: one TOML file that turns scores and findings into actions and routes."""

from medsift.stream_app.policy.parsing import load_policy, parse_policy
from medsift.stream_app.policy.schema import Policy

__all__ = ["Policy", "load_policy", "parse_policy"]
