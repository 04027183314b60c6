"""The quality paper's 14 surface linguistic features."""

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.atoms import NUMBER, STOP, is_blank, kind_of
from medsift.featurizers.jit import kernel
from medsift.featurizers.matching import Matched
from medsift.featurizers.segmentation import Words
from medsift.featurizers.texts import Texts

SURFACE_FEATURES = {
    "answer_length": "slf1",
    "word_count": "slf2",
    "content_word_count": "slf3",
    "distinct_word_count": "slf4",
    "characters_per_word": "slf5",
    "keyword_density": "slf6",
    "sentence_count": "slf7",
    "sentence_length": "slf8",
    "domain_word_count": "slf9",
    "length_ratio": "slf10",
    "content_length_ratio": "slf11",
    "shared_word_count": "slf12",
    "shared_content_word_count": "slf13",
    "word_similarity": "slf14",
}

# A word's role. A keyword is any medical term; a domain word is a frequent one.
STOPWORD, PLAIN, KEYWORD, DOMAIN_WORD = range(4)


def count_words(
    texts: Texts, words: Words, matched: Matched, roles: NDArray[np.uint8]
) -> NDArray[np.float32]:
    """The counts of one side of each pair that `surface_features` needs."""
    return _count_words(texts.codes, words.bounds, *matched, roles)


def surface_features(
    questions: NDArray[np.float32], answers: NDArray[np.float32]
) -> NDArray[np.float32]:
    """A column for each of SURFACE_FEATURES, from each side's `count_words`."""
    length, words, content, distinct, content_length = answers.T[:5]
    keyword_length, domain, sentences, shared, shared_content = answers.T[5:]
    question_length, _, _, question_distinct, question_content_length = questions.T[:5]
    columns = [
        *(length, words, content, distinct),
        content_length / np.maximum(content, 1),
        keyword_length / np.maximum(length, 1),
        sentences,
        length / np.maximum(sentences, 1),
        domain,
        question_length / np.maximum(length, 1),
        question_content_length / np.maximum(content_length, 1),
        *(shared, shared_content),
        shared_content / np.sqrt(np.maximum(distinct * question_distinct, 1)),  # the cosine
    ]
    return np.array(columns).T


@kernel
def _count_words(
    codes: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    first: NDArray[np.bool_],
    shared: NDArray[np.bool_],
    roles: NDArray[np.uint8],
) -> NDArray[np.float32]:
    counts = np.zeros((len(offsets) - 1, 10), np.float32)
    for row in range(len(counts)):
        out = counts[row]
        in_sentence = False
        for token in range(offsets[row], offsets[row + 1]):
            code, length = codes[bounds[token]], bounds[token + 1] - bounds[token]
            kind = kind_of(code)
            out[0] += length * (not is_blank(code))
            if kind > NUMBER:
                in_sentence &= kind < STOP
                continue
            role = roles[columns[token]] if columns[token] >= 0 else PLAIN
            content = role != STOPWORD
            out[1] += 1
            out[2] += content
            out[3] += content & first[token]
            out[4] += content * length
            out[5] += (role >= KEYWORD) * length
            out[6] += role == DOMAIN_WORD
            out[7] += not in_sentence
            out[8] += first[token] & shared[token]
            out[9] += first[token] & shared[token] & content
            in_sentence = True
    return counts
