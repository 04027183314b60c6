import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from medsift.model_store.evaluation import metrics
from medsift.model_store.evaluation.comparison import compare
from medsift.model_store.evaluation.predictions import Predictions
from medsift.model_store.evaluation.results import measure, summarize
from medsift.model_store.examples import Example


def sample(seed, rows=60):
    random = np.random.default_rng(seed)
    truth = np.arange(rows) % 4 == 0
    scores = (random.random(rows) * 0.7 + 0.3 * truth).round(1).astype(np.float32)
    return truth, scores, random.integers(1, 4, (3, rows)).astype(float)


def quality(truth, scores, question=str, source=lambda row: "site"):
    examples = [
        Example(question=question(row), quality="high" if high else "low", source=source(row))
        for row, high in enumerate(truth)
    ]
    return Predictions("quality", "zh", examples, np.column_stack([1 - scores, scores]))


@given(st.integers(0, 1000))
def test_weighted_metrics_match_scikit_learn(seed):
    truth, scores, weights = sample(seed)
    areas = metrics.auc(truth, scores, weights)
    figures = np.array(metrics.precision_recall_f1(truth, scores >= 0.5, weights))
    for row, weight in enumerate(weights):
        assert areas[row] == pytest.approx(roc_auc_score(truth, scores, sample_weight=weight))
        expected = precision_recall_fscore_support(
            truth, scores >= 0.5, average="binary", sample_weight=weight
        )
        assert figures[:, row] == pytest.approx(expected[:3])


def test_calibration_error_weighs_each_bins_gap_by_its_rows():
    scores = np.array([0.15, 0.15, 0.15, 1.0], np.float32)
    truth = np.array([False, False, False, False])
    assert metrics.calibration_error(truth, scores, np.ones((1, 4))) == pytest.approx(1.45 / 4)


def test_balanced_precision_is_what_equal_classes_would_give():
    truth = np.array([True] * 2 + [False] * 8)
    scores = np.array([0.9] * 4 + [0.1] * 6, np.float32)
    high = {c.shares: c for c in summarize(quality(truth, scores)).classes if c.name == "high"}
    assert high["natural"].precision.value == pytest.approx(0.5)
    assert high["balanced"].precision.value == pytest.approx(1 / 1.25)


def test_repeating_answers_to_the_same_questions_does_not_narrow_the_interval():
    truth, scores, _ = sample(1)
    once = summarize(quality(truth, scores)).summary["auc"]
    repeated = quality(np.tile(truth, 9), np.tile(scores, 9), question=lambda row: str(row % 60))
    again = summarize(repeated).summary["auc"]
    assert once.low < once.value < once.high
    assert (again.low, again.high) == pytest.approx((once.low, once.high))


def test_an_unmarked_topic_is_left_out_and_not_counted_as_absent():
    marks = [{"diagnosis": True, "treatment": True}, {"diagnosis": False}]
    examples = [Example(question=str(row), topics=topics) for row, topics in enumerate(marks)]
    scores = np.array([[0.9, 0.9, 0, 0, 0, 0], [0.1, 0.9, 0.9, 0, 0, 0]], np.float32)
    result = summarize(Predictions("topics", "zh", examples, scores))
    assert {each.name for each in result.classes} == {"diagnosis", "treatment"}
    assert result.summary["macro_f1"].value == 1


def test_results_come_for_all_sources_and_for_each():
    truth, scores, _ = sample(2)
    results = measure([quality(truth, scores, source=lambda row: "ab"[row < 20])])
    assert [(r.source, r.rows) for r in results] == [(None, 60), ("a", 40), ("b", 20)]


def test_a_comparison_marks_what_got_worse_or_went_missing():
    truth, scores, _ = sample(3)
    better, worse = measure([quality(truth, scores)]), measure([quality(truth, 1 - scores)])
    assert [change.worse for change in compare(better, worse)] == [True, True]
    assert not any(change.worse for change in compare(worse, better) + compare(better, better))
    assert all(change.worse for change in compare(better, []))
