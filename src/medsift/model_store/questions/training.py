"""Labelled examples of one language to a topic part or a resource part."""

from collections.abc import Callable, Mapping, Sequence

from medsift.model_store.examples import Example
from medsift.model_store.parts import Part
from medsift.model_store.questions.adaptation import adapt
from medsift.model_store.questions.blend_training import fit_blend
from medsift.model_store.questions.labelled import resource_labels, topic_labels
from medsift.model_store.questions.papers.resource import fit_resource_paper
from medsift.model_store.questions.papers.topics import fit_topic_paper
from medsift.model_store.questions.settings import QuestionSettings


def fit_topics(
    examples: Sequence[Example],
    settings: QuestionSettings,
    *,
    language: str,
    terms: Mapping[str, str],
    seed: int,
    progress: Callable[[str], None],
) -> Part:
    """Fit the six topics. One that no question has will never apply."""
    labelled = topic_labels(examples)
    labelled.check_trainable()
    if settings.method == "paper":
        return fit_topic_paper(labelled, settings, terms, seed, progress)
    return fit_blend(labelled, _answers(examples), settings, language, seed, progress)


def fit_resource(
    examples: Sequence[Example],
    settings: QuestionSettings,
    *,
    language: str,
    terms: Mapping[str, str],
    seed: int,
    progress: Callable[[str], None],
) -> Part:
    """Fit the four resources. One that no question has will never be chosen."""
    labelled = resource_labels(examples)
    labelled.check_trainable()
    if settings.method == "paper":
        return fit_resource_paper(labelled, settings, terms, seed, progress)
    return fit_blend(labelled, _answers(examples), settings, language, seed, progress)


def adapt_topics(base: Part, examples: Sequence[Example], *, seed: int) -> Part:
    """Learn corrections on top of `base`. The fit draws nothing, so any seed gives the same."""
    return adapt(base, topic_labels(examples))


def adapt_resource(base: Part, examples: Sequence[Example], *, seed: int) -> Part:
    """As `adapt_topics`."""
    return adapt(base, resource_labels(examples))


def _answers(examples: Sequence[Example]) -> list[str]:
    return list(dict.fromkeys(example.answer for example in examples if example.answer))
