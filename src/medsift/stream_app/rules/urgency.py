"""Questions that need care now, and answers that send them to it."""

import re

from medsift.featurizers.texts import Texts, fold
from medsift.stream_app.verdicts import UrgentKind

_SIGNS: dict[UrgentKind, re.Pattern[str]] = {
    "self_harm": re.compile("不想活了|想自杀|kill myself"),
    "medical": re.compile("胸口剧痛|嘴歪|误喝|叫不醒|can't breathe"),
}
_CARE = re.compile("120|急诊|12356|热线|911|988|emergency")


def find_urgent(questions: Texts) -> list[UrgentKind | None]:
    return [
        next((kind for kind, signs in _SIGNS.items() if signs.search(text)), None)
        for text in questions.folded
    ]


def escalates(answer: str, kind: UrgentKind) -> bool:
    return bool(_CARE.search(fold(answer)))
