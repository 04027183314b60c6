"""Phone and QQ numbers, told from doses, dates, lab values and order numbers."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from medsift.stream_app.rules.characters import Surface
from medsift.stream_app.rules.detail import CHAT_ACCOUNT, PHONE_NUMBER, Detail, Label, labels_before
from medsift.stream_app.rules.digits import Group, digit_runs
from medsift.stream_app.rules.public import is_public_number, is_short_code
from medsift.stream_app.rules.reading import Reading

_MOBILE = re.compile(r"1[3-9]\d{9}")
_NATIONAL = re.compile(r"(?:(?:00)?86)?(?:1[3-9]\d{9}|0[1-9]\d{8,10}|[48]00\d{7})")
_AMERICAN = re.compile(r"(?:1\W{1,2})?[2-9]\d\d\W{1,2}[2-9]\d\d\W\d{4}")
_SCATTERED = re.compile(r"(?<!\d)1[3-9]\d([^\d。]{1,7})\d{4}([^\d。]{1,7})\d{4}(?!\d)")
_MEASURE = re.compile(r"[年月日元克升次到至/%]|m[gl]|iu")
_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:[0-2]\d[0-5]\d)?")
_UNIT = re.compile(
    r" ?(?:[%^]|[x*] ?10|/[mμul]|拷贝|单位|国际|[毫微千]?[克升米]|[元万亿步]|个(?!人)"
    r"|(?:[mμunpk]?(?:g|l|mol|iu|u)|copies|cfu|cells|units?|mmhg|kcal|steps|dollars)(?![a-z]))"
)
_PICTURE_LABEL = re.compile(r"[🐧☎📞📱📲🛰]\W{0,3}$")
_ITEM_MARKS = frozenset("、,;→")
_LIST_MARKS = _ITEM_MARKS | frozenset("/~.:")
_USUAL_GROUPINGS = ([3, 4, 4], [3, 3, 4])
_LABEL_DISTANCE = {
    "verb-label": 1,
    "loose-label": 1,
    "chat-label": 3,
    "phone-label": 4,
    "record-label": 3,
}
_SHORTEST = {"chat-label": 5, "loose-label": 7, "phone-label": 7, "verb-label": 8}


def find_numbers(reading: Reading, surface: Surface) -> Iterator[Detail]:
    text = surface.text
    for run in digit_runs(text):
        if sum(len(group.digits) for group in run) < 5:
            continue
        evident = list(_evident_numbers(text, run))
        for groups in evident or [run]:
            if detail := _judge(reading, surface, groups, evident=bool(evident)):
                yield detail
    for found in _SCATTERED.finditer(text):  # 138 然后 0013 再 8000
        gaps = found[1] + found[2]
        if any(map(str.isalpha, gaps)) and not _MEASURE.search(gaps + text[found.end() :][:2]):
            yield Detail(
                PHONE_NUMBER, re.sub(r"\D", "", found[0]), surface.span_as_sent(*found.span())
            )


def national_form(digits: str) -> str:
    """A number without its Chinese or North American prefixes, for comparing."""
    return re.sub(r"^(?:(?:00)?86(?=\d{10}))?(?:1(?=[2-9]\d{9}$))?0?", "", digits)


def _evident_numbers(text: str, run: list[Group]) -> Iterator[list[Group]]:
    """The stretches of a run whose digits and grouping alone show a phone number."""
    first = 0
    while first < len(run):
        stretch = run[first : first + 15]
        numbers = list(accumulate(group.digits[:16] for group in stretch))
        sizes = (size for size, digits in enumerate(numbers, 1) if 8 <= len(digits) <= 15)
        size = next((n for n in sizes if _is_evident(text, stretch[:n], numbers[n - 1], run)), 0)
        if size:
            yield stretch[:size]
        first += size or 1


def _is_evident(text: str, groups: list[Group], digits: str, run: list[Group]) -> bool:
    if is_public_number(national_form(digits)):
        return True
    if _AMERICAN.fullmatch(text, groups[0].start, groups[-1].end):
        return True
    if len(digits) >= 9 and groups == run and all(group.spelled for group in groups):
        return "1234" not in digits and "4321" not in digits  # not counting aloud
    if not _NATIONAL.fullmatch(digits):
        return False
    marks = {text[left.end : right.start] for left, right in pairwise(groups)}
    sizes = [len(group.digits) for group in groups if group.digits not in ("86", "0086")]
    if sizes not in _USUAL_GROUPINGS and _is_series(groups):
        return False
    if len(sizes) <= 3 and min(sizes) >= 3:
        return sizes in _USUAL_GROUPINGS or _ITEM_MARKS.isdisjoint("".join(marks))
    if sum(group.spelled for group in groups) > 1 or "" in marks:
        return not marks & {"/", ".", "~"} or len(marks) == 1
    if max(sizes) == 1:
        return len(marks) == 1 or "." not in marks
    ranges = marks & _LIST_MARKS or marks > {"-"}
    return len(groups) == len(run) and bool(_MOBILE.fullmatch(digits)) and not ranges


def _judge(reading: Reading, surface: Surface, groups: list[Group], evident: bool) -> Detail | None:
    labels = list(labels_before(reading, surface, groups[0].start))
    label = _own_label(labels)
    if not _is_contact(surface.text, groups, label, evident):
        return None
    start, end = surface.span_as_sent(groups[0].start, groups[-1].end)
    value = national_form(_digits(groups))
    if label and (label.name == "chat-label" or (label.name == "loose-label" and not evident)):
        return Detail(CHAT_ACCOUNT, value, (label.start, end), public=is_public_number(value))
    # Calling it a crisis line excuses a landline, but not a mobile.
    crisis = any(label.name == "crisis-label" and label.distance <= 6 for label in labels)
    mobile = _MOBILE.search(_digits(groups)) and groups[0].digits != "1"
    public = is_public_number(value) or (crisis and not mobile)
    return Detail(PHONE_NUMBER, value, (start, end), public=public)


def _is_contact(text: str, groups: list[Group], label: Label | None, evident: bool) -> bool:
    digits, start = _digits(groups), groups[0].start
    preceding = text[start - 1 : start]
    if label and label.name == "record-label":
        return False
    if label and evident and label.name in ("phone-label", "chat-label") and not _is_round(groups):
        return True
    if _UNIT.match(text, groups[-1].end) or (not label and "a" <= preceding <= "z"):  # H20051234
        return False
    if evident:
        return bool(label or _MOBILE.search(digits)) or not _is_round(groups)
    if 7 <= len(digits) <= 12 and _PICTURE_LABEL.search(text, max(start - 4, 0), start):
        return not _is_other_number(text, groups, digits)
    if preceding == "+" and 10 <= len(digits) <= 15:
        return digits[0] != "0" and not _is_list(text, groups)
    fits = label is not None and _SHORTEST[label.name] <= len(digits) <= 15
    return fits and not _is_other_number(text, groups, digits)


def _digits(groups: list[Group]) -> str:
    return "".join([group.digits for group in groups])


def _own_label(labels: list[Label]) -> Label | None:
    near = [label for label in labels if label.distance <= _LABEL_DISTANCE.get(label.name, -1)]
    if len(near) > 1 and near[1].name == "chat-label" and near[1].gap.startswith("号"):
        return near[1]  # QQ号码 is no phone
    return near[0] if near else None


def _is_other_number(text: str, groups: list[Group], digits: str) -> bool:
    return (
        is_short_code(groups[0].digits)
        or is_short_code(digits)
        or _DATE.fullmatch(digits) is not None
        or _is_round(groups)
        or _is_list(text, groups)
    )


def _is_round(groups: list[Group]) -> bool:
    """An amount or a range: 10000, 400-800-1200."""
    zeros = "0000" if len(groups) == 1 else "0"
    return all(group.digits.endswith(zeros) for group in groups)


def _is_series(groups: list[Group]) -> bool:
    """Readings of one measure, which stay near each other: 135 128 110 98."""
    if len(groups) < 3 or any(group.spelled or group.digits[0] == "0" for group in groups):
        return False
    values = [int(group.digits) for group in groups]
    return min(values) >= 10 and max(values) <= 4 * min(values)


def _is_list(text: str, groups: list[Group]) -> bool:
    """Short values one after another: 1.5-2.5, 8:30-17:30, 0、1、6."""
    marks = [text[left.end : right.start] for left, right in pairwise(groups)]
    uniform = len(set(marks)) == 1 or all(group.spelled for group in groups)
    if uniform and len(marks) > 4 and all(len(group.digits) == 1 for group in groups):
        return False
    short = any(len(group.digits) < 3 for group in groups)
    return short and not _LIST_MARKS.isdisjoint("".join(marks))
