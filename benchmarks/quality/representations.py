"""The quality paper's comparison (its tables 2 to 6): AUC by representation and classifier.

Classifiers learn from three folds and are measured on the other two; a penalty is chosen by
cross-validation inside the three. LDA and the DBN see every answer's words, but no label.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.quality import data
from medsift.featurizers.surface import SURFACE_FEATURES
from medsift.model_store.quality.pretraining import fold_redundant_units
from medsift.model_store.quality.reader_training import as_matrix

WORDS = 1904


def logistic(rows, high, unseen, cost):
    model = LogisticRegression(C=cost, solver="liblinear", dual=True, tol=0.05, random_state=0)
    return model.fit(rows, high).decision_function(unseen)


def svm(rows, high, unseen, cost):
    model = LinearSVC(C=cost / 8, dual=True, tol=0.05, random_state=0)
    return model.fit(rows, high).decision_function(unseen)


def naive_bayes(rows, high, unseen, cost):
    """On whether each feature is above its mean."""
    above = [sparse.csr_array(side.toarray() > rows.mean(axis=0)) for side in (rows, unseen)]
    logs = BernoulliNB(alpha=1 / cost).fit(above[0], high).predict_joint_log_proba(above[1])
    return logs[:, 1] - logs[:, 0]


def factorization_machine(rows, high, unseen, cost, rank=8):
    """Second order, with log loss, by AdaGrad."""
    rng = np.random.default_rng(0)
    weights = np.c_[np.zeros(rows.shape[1]), rng.normal(0, 0.05, (rows.shape[1], rank))]
    squares, bias = np.full(weights.shape, 1e-8), np.log(high.mean() / (1 - high.mean()))

    def forward(batch):
        sums = batch @ weights
        pairs = (sums[:, 1:] ** 2).sum(axis=1) - batch.power(2) @ (weights[:, 1:] ** 2).sum(axis=1)
        return bias + sums[:, 0] + pairs / 2, sums

    for _ in range(15):
        for chosen in np.array_split(rng.permutation(len(high)), 10):
            batch = rows[chosen]
            logits, sums = forward(batch)
            errors, sums[:, 0] = expit(logits) - high[chosen], 1
            slope = batch.T @ (errors[:, None] * sums) + weights / cost / 10
            slope[:, 1:] -= weights[:, 1:] * (batch.power(2).T @ errors)[:, None]
            squares += slope**2
            weights -= 0.2 * slope / np.sqrt(squares)
            bias -= errors.mean()
    return forward(unseen)[0]


CLASSIFIERS = {"LR": logistic, "SVM": svm, "NB": naive_bayes, "FM": factorization_machine}


def measure(classifier, rows, high, folds):
    def auc(learn, test, cost):
        return roc_auc_score(high[test], classifier(rows[learn], high[learn], rows[test], cost))

    reported = np.isin(folds, data.REPORTED_FOLDS)
    inner = [(~reported & (folds != fold), folds == fold) for fold in set(folds[~reported])]
    cost = max((0.1, 0.5, 2.5), key=lambda cost: sum(auc(*split, cost) for split in inner))
    return auc(~reported, reported, cost)


def unit_length(rows):
    """Rows of length 1 on average, so that one range of penalties suits every representation."""
    rows = sparse.csr_array(rows, dtype=float)
    return rows / np.sqrt(rows.power(2).sum() / rows.shape[0])


def representations(reading, layers, high, learned):
    binary = as_matrix(reading.word_vectors, WORDS)
    yield "Binary words", binary

    offsets, columns, *_ = reading.answer_words
    rows = np.repeat(np.arange(len(high)), np.diff(offsets))[columns >= 0]
    counts = sparse.csr_array((np.ones(len(rows)), (rows, columns[columns >= 0])))
    chosen = SelectKBest(chi2, k=WORDS).fit(counts[learned] > 0, high[learned])
    yield "CHI-TFIDF", TfidfTransformer().fit_transform(chosen.transform(counts))

    lda = LatentDirichletAllocation(25, learning_method="online", max_iter=4, random_state=0)
    yield "LDA", lda.fit_transform(binary)

    units = fold_redundant_units(layers, binary).forward(reading.word_vectors)
    yield "DBN", units - units.mean(axis=0)


def main():
    folder = data.arguments(__doc__).parse_args().data
    examples = data.real_answers(folder)
    high, folds = data.is_high(examples), data.folds_of(examples)
    reading, layers = data.paper_dbn(folder)
    surface = np.log1p(reading.measures[:, : len(SURFACE_FEATURES)])
    surface = unit_length(StandardScaler().fit_transform(surface))

    def show(name, rows):
        rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows)
        figures = (measure(classifier, rows, high, folds) for classifier in CLASSIFIERS.values())
        print(f"{name:24}", *(f"{figure:5.3f}" for figure in figures), flush=True)

    print(" " * 24, *(f"{name:>5}" for name in CLASSIFIERS))
    show("Surface features", surface)
    for name, rows in representations(reading, layers, high, ~np.isin(folds, data.REPORTED_FOLDS)):
        show(name, unit_length(rows))
        show(f"{name} + surface", sparse.hstack([unit_length(rows), surface], format="csr"))


if __name__ == "__main__":
    main()
