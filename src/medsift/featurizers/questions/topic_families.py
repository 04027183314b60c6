"""The topic paper's seventeen feature families, and its rule for the site's question form."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import ceil, log1p

from medsift.featurizers.questions.sentences import Features, Sentence
from medsift.featurizers.texts import Texts

TEMPLATE = "想得到怎样的帮助"
WORDS_PER_KEYWORD = 6

_INTERROGATIVES = (
    "什么 什么样 啥 干什么 为什么 为啥 为何 何 何时 何处 如何 有何 怎 怎么 怎样 怎么样 怎么办 "
    "怎么回事 咋 咋办 哪 哪个 哪些 哪里 哪儿 哪家 哪种 谁 几 几天 多少 多久 多大 多长时间 "
    "吗 么 呢 是否 是不是 能否 能不能 有没有 "
    "what which who whom whose when where why how whether"
)
INTERROGATIVES = frozenset(_INTERROGATIVES.split())


def requests(questions: Texts) -> Texts:
    """What follows "what help do you want", or the whole message where nothing does."""
    tails = [(text, text.rpartition(TEMPLATE)[2].lstrip(":? \n")) for text in questions.folded]
    return Texts([tail if any(map(str.isalnum, tail)) else text for text, tail in tails])


def topic_features(sentence: Sentence, idf: Sequence[float]) -> Features:
    """`idf` has a value for each of the sentence's words."""
    tagged = list(zip(sentence.words, sentence.tags, strict=True))
    names = [f"word {word}" for word in sentence.words]
    names += [f"part_of_speech {word}/{part}" for word, part in tagged]
    names += [f"interrogative {word}" for word in sentence.words if word in INTERROGATIVES]
    names += _chunks(tagged)
    names += [f"concept {concept.text}" for concept in sentence.concepts]
    names += [f"semantic_type {concept.kind}" for concept in sentence.concepts if concept.kind]

    rarity = dict(zip(sentence.words, idf, strict=True))
    tf = {word: count / len(tagged) for word, count in Counter(sentence.words).items()}
    measures = {"tf": tf, "idf": rarity, "tfidf": {word: tf[word] * rarity[word] for word in tf}}
    for name, scores in measures.items():
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        names += [f"keyword_{name} {w}" for w in ranked[: ceil(len(tagged) / WORDS_PER_KEYWORD)]]

    features = dict.fromkeys(names, 1.0) | {"statistic length": log1p(len(tagged))}
    measures["word_length"] = {word: len(word) for word in tf}
    for name, scores in measures.items():
        if values := list(scores.values()):
            features[f"statistic max_{name}"] = log1p(max(values))
            features[f"statistic min_{name}"] = log1p(min(values))
            features[f"statistic mean_{name}"] = log1p(sum(values) / len(values))
    return features


def _chunks(tagged: list[tuple[str, str]]) -> Iterable[str]:
    """The first noun and verb after the first interrogative (head), and the last before (rear)."""
    place = next((i for i, (word, _) in enumerate(tagged) if word in INTERROGATIVES), None)
    if place is None:
        return
    for side, words in (("head", tagged[place + 1 :]), ("rear", tagged[:place][::-1])):
        for kind, initial in (("noun", "n"), ("verb", "v")):
            if chunk := next((word for word, part in words if part.startswith(initial)), None):
                yield f"{kind}_{side} {chunk}"
                yield f"interrogative_{kind}_{side} {tagged[place][0]}+{chunk}"
