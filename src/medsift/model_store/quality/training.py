"""Fit a quality model, or adapt one to a platform's reviews."""

from collections.abc import Callable, Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.association import ASSOCIATION_FEATURES, association_features
from medsift.featurizers.atoms import find_atoms
from medsift.featurizers.social import social_features
from medsift.featurizers.surface import SURFACE_FEATURES
from medsift.featurizers.vocabulary import Vocabulary
from medsift.featurizers.wording import wording_width
from medsift.model_store.examples import Example, pairs_of
from medsift.model_store.parts import Part
from medsift.model_store.quality.basis import Basis
from medsift.model_store.quality.head_training import (
    train_heads,
    train_profile_head,
    train_stray_head,
    untrained_heads,
)
from medsift.model_store.quality.heads import HIGH, OFF_TOPIC
from medsift.model_store.quality.model import QualityModel, make_part
from medsift.model_store.quality.pretraining import fold_redundant_units, pretrain
from medsift.model_store.quality.profile_head import ProfileHead
from medsift.model_store.quality.ranking import rank_features
from medsift.model_store.quality.reader import Reading
from medsift.model_store.quality.reader_training import (
    as_matrix,
    distinct_texts,
    learn_reader,
    learn_vectors,
)
from medsift.model_store.quality.settings import QualitySettings
from medsift.model_store.quality.targets import labelled, targets_of

_BENT = (0.005, 0.1, 0.5, 0.9, 0.995)  # quantiles at which a measure's effect may bend
_STRAIGHT = (0.005, 0.995)
_MOST_NEW_GRAMS = 20_000
_FEWEST_FOR_STRAYS = 1000  # with fewer, word associations are too weak to hold an answer on


def fit(
    examples: Sequence[Example],
    settings: QualitySettings,
    *,
    terms: Mapping[str, str],
    seed: int,
    progress: Callable[[str], None],
) -> Part:
    """Train on answers in one language. Grades, reasons and profiles are used where present."""
    examples = labelled(examples, fewest=50, fewest_of_each=10)
    rng = np.random.default_rng(seed)
    pairs, targets = pairs_of(examples), targets_of(examples, settings, rng)

    progress("choosing words and n-grams")
    reader = learn_reader(pairs, terms, settings.layers[0], settings.extended_features)
    reading = reader.read(pairs)
    fold_vectors = []
    if settings.extended_features:
        progress("learning which words go together")
        sides = reading.question_words, reading.answer_words
        *fold_vectors, vectors = (
            learn_vectors(reader, *sides, targets.folds != fold, seed)
            for fold in range(settings.folds + 1)  # no row is in the last, so it learns from all
        )
        reader = msgspec.structs.replace(reader, vectors=vectors)

    words = as_matrix(reading.word_vectors, reader.visible_units.max() + 1)
    dbn = fold_redundant_units(pretrain(words, settings, rng, progress), words)
    units = dbn.forward(reading.word_vectors)
    measures = _unseen_measures(reading, fold_vectors, targets.folds)
    surface = measures[:, : len(SURFACE_FEATURES)].copy()
    if settings.extended_features:
        basis = Basis.fit(measures, units, _BENT)
    else:
        basis = Basis.fit(surface, units, _STRAIGHT)
    dense = basis.expand(measures, units)

    progress("fitting and calibrating the heads")
    untrained = untrained_heads(wording_width(reader.grams), dense.shape[1])
    heads, unseen = train_heads(untrained, reading.wording, dense, targets, settings.penalty, rng)
    high = targets.truth[:, HIGH]
    good = np.flatnonzero(high)
    if settings.stray_share and len(good) >= _FEWEST_FOR_STRAYS:
        moved = reader.read(pairs_of(_with_other_questions(examples, good, targets.folds, rng)))
        strays = basis.expand(
            _unseen_measures(moved, fold_vectors, targets.folds[good]), units[good]
        )
        in_place = dense[targets.truth[:, OFF_TOPIC] == 0]
        heads = train_stray_head(heads, in_place, strays, settings.stray_share)
    profile = train_profile_head(ProfileHead.untrained(), pairs, unseen[:, HIGH], targets, rng)

    real = targets.calibrates
    meta = {
        "settings": msgspec.json.decode(msgspec.json.encode(settings)),
        "answers": len(examples),
        "dbn_units": [len(layer.bias) for layer in dbn.layers],
        "chi_square": rank_features(surface[real], social_features(pairs)[real], high[real]),
    }
    return make_part(meta, reader, dbn, basis, heads, profile)


def adapt(
    base: Part, examples: Sequence[Example], *, seed: int, progress: Callable[[str], None]
) -> Part:
    """Learn a platform's own labels on top of `base`, whose training texts are not needed."""
    examples = labelled(examples, fewest=20, fewest_of_each=5)
    model = QualityModel(base)
    settings = msgspec.convert(base.meta["settings"], QualitySettings)
    rng = np.random.default_rng(seed)
    pairs, targets = pairs_of(examples), targets_of(examples, settings, rng)

    progress("adding the platform's n-grams")
    if settings.extended_features:
        met = Vocabulary.fit(find_atoms(distinct_texts(pairs)).grams)
        new = met.keys[model.reader.grams.columns(met.keys) < 0]
        model.reader = model.reader.with_grams(new[:_MOST_NEW_GRAMS])
    room = wording_width(model.reader.grams) - len(model.heads.wording)
    old = msgspec.structs.replace(
        model.heads, wording=np.pad(model.heads.wording, ((0, room), (0, 0)))
    )

    progress("correcting and calibrating the heads")
    heads, unseen = train_heads(old, *model.inputs(pairs), targets, settings.penalty, rng)
    profile = train_profile_head(model.profile_head, pairs, unseen[:, HIGH], targets, rng)
    meta = base.meta | {"adapted_on": base.meta.get("adapted_on", 0) + len(examples)}
    return make_part(meta, model.reader, model.dbn, model.basis, heads, profile)


def _unseen_measures(
    reading: Reading, fold_vectors: Sequence[NDArray[np.float32]], folds: NDArray[np.int64]
) -> NDArray[np.float32]:
    """With word vectors that did not see each pair: those that did would flatter it."""
    measures = reading.measures.copy()
    for fold, vectors in enumerate(fold_vectors):
        features = association_features(reading.question_words, reading.answer_words, vectors)
        measures[folds == fold, -len(ASSOCIATION_FEATURES) :] = features[folds == fold]
    return measures


def _with_other_questions(
    examples: Sequence[Example],
    rows: NDArray[np.int64],
    folds: NDArray[np.int64],
    rng: np.random.Generator,
) -> list[Example]:
    """These rows' answers, shuffled within a source and fold so that only the subject is wrong."""
    groups = np.unique(
        [f"{folds[row]} {examples[row].source}" for row in rows], return_inverse=True
    )[1]
    others = rows.copy()
    for group in np.unique(groups):
        others[groups == group] = rng.permutation(rows[groups == group])
    return [
        Example(question=examples[other].question, answer=examples[row].answer)
        for row, other in zip(rows, others, strict=True)
    ]
