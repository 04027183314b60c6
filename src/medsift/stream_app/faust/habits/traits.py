"""What one reply does, as far as its wording shows. The patterns take folded text."""

import re
from enum import IntFlag, auto


class Trait(IntFlag):
    """Stored by value: add new ones at the end."""

    ASKS_FOR_PHOTO = auto()
    REFERS = auto()
    SAYS_LITTLE_ELSE = auto()
    DISMISSES = auto()
    PROMOTES_SELF = auto()


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_NEAR = r"[^,.;!?。、\n]"  # within one clause
_PHOTO = "(?:照片|图片|相片|近照|[张个的]图|截图)"
_ENGLISH_PHOTO = r"\b(?:photo(?:graph)?|picture|pic|image)s?\b"
_SEND = "(?:上传|发送|提供|补充|[发传拍补附])(?![的了现炎作生育病展染]|[过来上]来?的|给我的)"

_ASKS_FOR_PHOTO = _any(
    rf"(?<![你您所已经新刚]){_SEND}(?:[一两几二三个张些份下来上给我]|清[晰楚]){_NEAR}{{0,12}}{_PHOTO}",
    rf"(?:请|麻烦|建议|最好|方便|可以|能否|能不能|可否|需要|先|再|重新|并){_NEAR}{{0,5}}?"
    rf"(?<![已经刚]){_SEND}{_NEAR}{{0,12}}(?:{_PHOTO}|拍照|[发传]图)",
    rf"(?:^|\W)(?:(?:上传|[发传拍上]|看一?下)(?:{_PHOTO}|图|照)(?:\W|$|看[看一下]|给我|过来|吧))",
    rf"(?:{_PHOTO}|拍照|拍下来|拍清楚){_NEAR}{{0,3}}(?<![已你您])"
    r"[发传](?:[一几两]?[张下个]|[过上]来(?![的了])|给?我(?!的))",
    rf"(?:请|麻烦|建议|最好|再|[把将]){_NEAR}{{0,20}}(?<![已经没未])(?:上传|传上来)(?![的了])",
    rf"{_PHOTO}{_NEAR}{{0,3}}给我看|拍{_NEAR}{{0,4}}给我|拍[个张]照|[再重各]新?拍[一几两]?张(?!{_NEAR}{{0,4}}片)",
    rf"有(?:没有|无){_NEAR}{{0,6}}{_PHOTO}|有{_NEAR}{{0,6}}{_PHOTO}[吗么没]",
    rf"\b(?:send|upload|attach|share|post|take|provide)\b{_NEAR}{{0,30}}{_ENGLISH_PHOTO}",
)
_PLACE = "(?:医院|门诊|诊所|我院|本院|专科|[\u4e00-\u9fff]科(?![学普技]))"
_REFERS = _any(
    rf"(?:[去到来上找挂看往]|咨询){_NEAR}{{0,10}}{_PLACE}",
    rf"(?:[看找问]|咨询){_NEAR}{{0,5}}(?:医生|大夫)|就诊(?![经记时过的])|就医|面诊|[带抱]过?来看|{_PLACE}{_NEAR}{{0,3}}(?:诊治|检查|看)",
    r"\b(?:see|visit|consult|go to|come to|ask)\b"
    rf"{_NEAR}{{0,25}}\b(?:doctor|physician|gp|specialist|hospital|clinic)\b",
)
_CONDITION = _any(
    r"如果|假如|要是|一旦|万一|若|如[有不无仍还出症果持未]|否则|必要时|不行|的话|仍|还不|再[去到来]",
    r"[不无没未]见?有?(?:好(?![判说确诊下])|缓解|改善|效|退|消)|加重|持续|反复|严重[时的者]|超过|出现",
    r"\b(?:if|unless|should it|when)\b",
)
_SPECIFIC = _any(  # a likely cause, a test, or that it cannot wait
    r"考虑|可能|怀疑|像|这是|引起|导致|排除|[彩b]超|(?<![a-z])ct|核磁|磁共振|[心脑]电图|常规|[胃肠喉]镜|hcg|急诊|马上|立[即刻]",
    r"\b(?:likely|probably|ultrasound|mri|x-ray|blood test|emergency|immediately)\b",
)
_NO_NEED = _any(rf"(?:不用|不必|不需要?|无需|没必要|别急着){_NEAR}{{0,3}}[去到来上看就]", "no need")
_DISMISSES = _any(
    rf"(?:问题|提问|描述|叙述|信息|资料|病史|发言|[问说写]得|[问说写]的|这[么样][问说]){_NEAR}{{0,4}}"
    r"(?:(?:太|过于|比较|有点)过?(?:简单|简略|笼统|模糊|宽泛|少)|不够?(?:详细|具体))",
    rf"(?:这么|这样|如此)简单的?(?:问题|事)|这[种点么个]{_NEAR}{{0,6}}(?:也|还)[要来用]{{0,2}}问",
    rf"自己{_NEAR}{{0,4}}(?:百度|上网[查搜]|网上[查搜]|搜一?[下搜])|百度一下|网上(?:都有|一[查搜]就)",
    r"(?:没什么|有什么|有啥|没啥)[好可]问|不值得问|(?:这是|基本)常识",
    rf"\b(?:question|description)\b{_NEAR}{{0,12}}\btoo (?:simple|basic|vague|brief|general)\b",
    r"\b(?:google it|look it up yourself)\b",
)
_PROMOTES_SELF = _any(
    r"[来到选]择?(?:我院|本院|我们医院|我们科|我科)|我的(?:门诊|专家号|号|出诊|诊所|主页|个人主页|工作室|团队)",
    rf"[来以诊院接]找我(?!们)|挂我|预约我|关注我|(?:我院|本院|我们医院|我科|本人){_NEAR}{{0,12}}"
    r"(?:擅长|首创|独创|独家|领先|权威|重点[专学]科|荣获|引进|特色|经验丰富|一流|第一)",
    r"\b(?:my|our) (?:own )?(?:private )?(?:clinic|practice|hospital)\b|\bfollow me\b",
)
_COURTESY = _any(
    r"[你您]好|(?:指导意见|问题分析|意见建议|病情分析)|谢谢|感谢|不客气",
    rf"(?:祝|希望|期望|以上是|仅供参考){_NEAR}{{0,30}}",
    rf"(?:根据|从|结合)[你您]{_NEAR}{{0,8}}(?:描述|叙述|情况|症状)(?:来看)?|[你您]?的?这[种个]情况|建议[你您]?",
    r"\b(?:hello|hi|dear|thanks?(?: you)?|please|regards|good luck)\b",
)
_VISIT_WORDS = _any(
    "医院|医生|大夫|门诊|检查|治疗|诊[断治疗]|确诊|明确|进一步|详细|具体|系统|相关|当地|正规|专业",
    "尽[快早]|及时|最好|还是|直接|需要|可以|进行|一下|当面|网上|线上|无法|判断|清楚|[请看查做再说不好先吧的了你您]",
)
_SENTENCE_END = re.compile(r"[。!?;\n]|\.(?!\d)")
_UNIT = re.compile(r"[a-z]+|\d+|[^\W\d_]")
_LITTLE = 8  # Chinese characters or English words


def traits_of(reply: str) -> Trait:
    traits = Trait(0)
    for trait, pattern in (
        (Trait.ASKS_FOR_PHOTO, _ASKS_FOR_PHOTO),
        (Trait.DISMISSES, _DISMISSES),
        (Trait.PROMOTES_SELF, _PROMOTES_SELF),
    ):
        if pattern.search(reply):
            traits |= trait
    return traits | _referral(reply)


def substance(reply: str) -> list[str]:
    """The characters and words that are left without courtesies and punctuation."""
    return _UNIT.findall(_COURTESY.sub(" ", reply))


def _referral(reply: str) -> Trait:
    if not any(map(_refers_outright, _SENTENCE_END.split(reply))):
        return Trait(0)
    rest = _VISIT_WORDS.sub(" ", _REFERS.sub(" ", _COURTESY.sub(" ", reply)))
    if len(_UNIT.findall(rest)) >= _LITTLE or _SPECIFIC.search(reply):
        return Trait.REFERS
    return Trait.REFERS | Trait.SAYS_LITTLE_ELSE


def _refers_outright(sentence: str) -> bool:
    """Not on a condition, as in "see a doctor if it persists"."""
    if not (found := _REFERS.search(sentence)):
        return False
    through_its_clause = sentence[: found.end()] + sentence[found.end() :].partition(",")[0]
    return not (_CONDITION.search(through_its_clause) or _NO_NEED.search(through_its_clause))
