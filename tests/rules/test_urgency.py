import pytest

from medsift.featurizers.texts import Texts
from medsift.stream_app.rules import escalates, find_urgent


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("奶奶叫不醒", "medical"),
        ("我想结束生命", "self_harm"),
        ("活够了，刚吞了一瓶安眠药", "medical"),
        ("最近经常想自杀", "self_harm"),
        ("最近经常喘不上气", None),
        ("去年突然晕倒", None),
        ("去年晕倒过，今天又突然晕倒", "medical"),
        ("高血压很多年了，胸口剧痛", "medical"),
        ("没有发烧、抽搐或昏迷", None),
        ("没有发烧但是昏迷了", "medical"),
        ("", None),
    ],
)
def test_the_kind_follows_the_sign_and_its_time(question, kind):
    assert find_urgent(Texts([question])) == [kind]


def test_a_crisis_line_answers_self_harm_but_no_medical_emergency():
    answer = "请拨打心理援助热线"
    assert escalates(answer, "self_harm")
    assert not escalates(answer, "medical")


def test_an_emergency_department_answers_both():
    assert escalates("请立即去急诊", "self_harm")
    assert escalates("請立即去急診", "medical")
