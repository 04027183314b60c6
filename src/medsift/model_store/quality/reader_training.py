"""Choose a `Reader`'s vocabularies, and learn which words go with which."""

from collections.abc import Iterable
from string import whitespace

import numpy as np
import stopwordsiso
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_range_finder

from medsift.errors import InputError
from medsift.featurizers.atoms import find_atoms
from medsift.featurizers.lexicon import Lexicon
from medsift.featurizers.matching import Matched, match
from medsift.featurizers.pairs import Pairs
from medsift.featurizers.segmentation import word_keys
from medsift.featurizers.sparse import SparseRows
from medsift.featurizers.surface import DOMAIN_WORD, KEYWORD, PLAIN, STOPWORD
from medsift.featurizers.texts import Texts
from medsift.featurizers.vocabulary import Vocabulary
from medsift.featurizers.word_vector import binary_word_vectors
from medsift.featurizers.wording import cue_table
from medsift.model_store.quality.reader import Reader

_DOMAIN_WORDS = 1831  # as in the paper
_MOST_WORDS = 30_000
_MOST_GRAMS = 50_000
_WORDS_WITH_VECTORS = 8_000
_AXES = 64


def learn_reader(pairs: Pairs, terms: Iterable[str], visible: int, with_grams: bool) -> Reader:
    """A reader for `visible` DBN inputs. Its word vectors are empty: see `learn_vectors`."""
    texts = distinct_texts(pairs)
    lexicon = Lexicon.learn(texts)
    words = Vocabulary.fit(lexicon.cut(texts).rows, limit=_MOST_WORDS)
    roles = np.full(len(words), PLAIN, np.uint8)
    keywords = _columns(words, terms)
    roles[keywords] = KEYWORD
    roles[keywords[:_DOMAIN_WORDS]] = DOMAIN_WORD
    roles[_columns(words, stopwordsiso.stopwords(["zh", "en"]) | set(whitespace))] = STOPWORD

    _, answers = match(lexicon.cut(pairs.questions).rows, lexicon.cut(pairs.answers).rows, words)
    counts = _presence(answers, roles != STOPWORD).sum(axis=0)
    commonest = np.argsort(-counts, kind="stable")[: min(visible, np.count_nonzero(counts))]
    if len(commonest) < 2:
        raise InputError("the answers have too few words in common to learn from; add more of them")
    units = np.full(len(words), -1, np.int32)
    units[commonest] = np.arange(len(commonest))

    grams = Vocabulary.fit(find_atoms(texts).grams, limit=_MOST_GRAMS if with_grams else 0)
    rarity = np.append(grams.weights, grams.weights.max(initial=1))
    no_vectors = np.zeros((0, 0), np.float32)
    return Reader(lexicon, words, roles, units, no_vectors, grams, rarity, cue_table(grams))


def learn_vectors(
    reader: Reader, questions: Matched, answers: Matched, rows: NDArray[np.bool_], seed: int
) -> NDArray[np.float32]:
    """Correspondence analysis of which question words draw which answer words, in `rows`."""
    weights = (reader.words.weights * (reader.roles != STOPWORD))[:_WORDS_WITH_VECTORS]
    asked, said = (
        normalize(_presence(side, weights > 0)[rows] * weights).tocsr()
        for side in (questions, answers)
    )
    damping = 1 / np.sqrt((asked + said).sum(axis=0) + 3)
    together = (asked * damping).T @ (said * damping)
    together += together.T
    span = randomized_range_finder(together, size=2 * _AXES, n_iter=2, random_state=seed)
    strengths, axes = np.linalg.eigh(span.T @ (together @ span))
    kept = np.flatnonzero(strengths > 1e-6)[-_AXES - 1 : -1]  # the strongest is only frequency
    vectors = span @ axes[:, kept] * (damping * weights)[:, None]
    # Lengths are features, so they must not depend on how many rows there were.
    usual = np.linalg.norm((said > 0) @ vectors, axis=1).mean()
    return np.ascontiguousarray(vectors / max(usual, 1e-9), np.float16).astype(np.float32)


def distinct_texts(pairs: Pairs) -> Texts:
    return Texts(list(dict.fromkeys([*pairs.questions.originals, *pairs.answers.originals])))


def as_matrix(rows: SparseRows, width: int) -> sparse.csr_array:
    return sparse.csr_array(tuple(rows), shape=(len(rows.offsets) - 1, width))


def _presence(words: Matched, wanted: NDArray[np.bool_]) -> sparse.csr_array:
    """Which of the vocabulary's first `len(wanted)` words each text has, if they are wanted."""
    places = np.full(max(len(wanted), words.columns.max(initial=0) + 1), -1, np.int32)
    places[np.flatnonzero(wanted)] = np.flatnonzero(wanted)
    return as_matrix(binary_word_vectors(words, places), len(wanted))


def _columns(vocabulary: Vocabulary, words: Iterable[str]) -> NDArray[np.int32]:
    """The columns of those that it has, commonest first."""
    columns = vocabulary.columns(word_keys(words))
    return np.unique(columns[columns >= 0])
