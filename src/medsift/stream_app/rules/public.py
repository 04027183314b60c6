"""Emergency, crisis and public health services, as `public.toml` lists them."""

import tomllib
from collections.abc import Collection
from pathlib import Path

_LISTS = {
    name: frozenset(text.split())
    for name, text in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}


def is_short_code(digits: str) -> bool:
    return digits in _LISTS["short-codes"]


def is_public_number(digits: str) -> bool:
    return digits in _LISTS["numbers"]


def is_public_host(host: str) -> bool:
    return is_within(host, _LISTS["domains"])


def is_within(host: str, domains: Collection[str]) -> bool:
    """Whether the host is one of the domains or a subdomain of one."""
    return any(host == domain or host.endswith("." + domain) for domain in domains)
