"""The resource paper's features that need no fitted model."""

from math import log1p

from medsift.featurizers.questions.sentences import Features, Sentence

SHORT_QUESTION = 8


def resource_features(sentence: Sentence) -> Features:
    names = [f"unigram {word}" for word in sentence.words]
    names += [
        f"non_concept_unigram {word}"
        for word, inside in zip(sentence.words, sentence.in_concept, strict=True)
        if not inside
    ]
    names += [f"semantic_type {concept.kind}" for concept in sentence.concepts if concept.kind]
    lengths = [len(word) for word in sentence.words if word[0].isalnum()]
    return dict.fromkeys(names, 1.0) | {
        "word_count log": log1p(len(lengths)),
        "short_question yes": float(len(lengths) <= SHORT_QUESTION),
        "word_length log_mean": log1p(sum(lengths) / max(len(lengths), 1)),
    }
