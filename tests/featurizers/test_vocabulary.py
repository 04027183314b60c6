import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from medsift.featurizers.sparse import Keys
from medsift.featurizers.texts import Texts
from medsift.featurizers.vocabulary import Vocabulary
from medsift.model_store.linear import sparse_dot

batches = st.lists(st.text("胃痛药a1𠮷", max_size=12), min_size=1, max_size=6).filter(any)


def keys_of(originals):
    """Each text's characters, as keys."""
    texts = Texts(originals)
    return Keys(texts.codes.astype(np.uint64), texts.offsets)


@given(batches, batches)
def test_weighted_rows_match_scikit_learn(training, unseen):
    vocabulary = Vocabulary.fit(keys_of(training), min_rows=1)
    rows = vocabulary.transform(keys_of(unseen))
    names = [chr(key) for key in vocabulary.keys.tolist()]
    reference = TfidfVectorizer(analyzer="char", binary=True, vocabulary=names)
    expected = reference.fit(training).transform(unseen).toarray()
    assert np.allclose(csr_array(tuple(rows), expected.shape).toarray(), expected, atol=1e-6)


@given(batches, st.integers(1, 20))
def test_a_linear_head_matches_a_dense_product(originals, heads):
    keys = keys_of(originals)
    vocabulary = Vocabulary.fit(keys, min_rows=1)
    rows = vocabulary.transform(keys)
    weights = np.random.default_rng(0).normal(size=(len(vocabulary), heads)).astype(np.float32)
    dense = csr_array(tuple(rows), (len(originals), len(vocabulary))).toarray()
    assert np.allclose(sparse_dot(*rows, weights), dense @ weights, atol=1e-5)
