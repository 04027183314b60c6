"""Every rule for answers, with a platform's own terms and allow-list."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from medsift.featurizers.texts import Texts, fold
from medsift.stream_app.rules.finding import Finding
from medsift.stream_app.verdicts import Reason, ReasonCode

_PATTERNS: dict[str, tuple[ReasonCode, str]] = {
    "phone-number": ("contact", r"(?<!\d)1[3-9](?:[ -]?\d){9}(?!\d)"),
    "chat-account": ("contact", r"(?:加我?微信|vx|qq)\W?[a-z0-9_]{5,20}"),
    "web-link": ("contact", r"(?:www\.|https?://)[a-z0-9./-]+"),
    "promised-cure": ("unproven_claim", r"(?<!相信)包治百病|永不复发|无效退款"),
    "sales-offer": ("promotion", r"[五六七八九]折优惠"),
}
PLATFORM_TERM = "platform-term"
RULES: Mapping[str, ReasonCode] = {name: code for name, (code, _) in _PATTERNS.items()}


class Rulebook:
    def __init__(
        self,
        terms: Mapping[ReasonCode, Sequence[str]] = MappingProxyType({}),
        allow: Sequence[str] = (),
    ) -> None:
        self._allow = [fold(entry) for entry in allow]
        self._rules = [(code, name, re.compile(p)) for name, (code, p) in _PATTERNS.items()]
        self._rules += [
            (code, "platform-term", re.compile(re.escape(fold(term))))
            for code, listed in terms.items()
            for term in listed
        ]

    def check(self, answers: Texts) -> list[tuple[Finding, ...]]:
        return [
            tuple(
                Finding(Reason(code, name, match.span()), code == "contact")
                for code, name, pattern in self._rules
                if (match := pattern.search(text)) and match[0] not in self._allow
            )
            for text in answers.folded
        ]
