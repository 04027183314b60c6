"""Which words or n-grams a question and its answer share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.sparse import Keys
from medsift.featurizers.vocabulary import Vocabulary


class Matched(NamedTuple):
    """One side of a batch of pairs, with an entry for each key of its texts."""

    offsets: NDArray[np.int64]
    columns: NDArray[np.int32]  # -1 where the vocabulary lacks the key
    first: NDArray[np.bool_]  # the key has not come earlier in this text
    shared: NDArray[np.bool_]  # the other text of the pair has it too


def match(questions: Keys, answers: Keys, vocabulary: Vocabulary) -> tuple[Matched, Matched]:
    """Compare each question with its answer, on keys that the vocabulary lacks as well."""
    asked, answered = _match(*questions, *answers)
    return (
        Matched(questions.offsets, vocabulary.columns(questions.keys), *asked),
        Matched(answers.offsets, vocabulary.columns(answers.keys), *answered),
    )


@kernel
def _match(
    question_keys: NDArray[np.uint64],
    question_offsets: NDArray[np.int64],
    answer_keys: NDArray[np.uint64],
    answer_offsets: NDArray[np.int64],
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    asked = np.empty((2, len(question_keys)), np.bool_)
    answered = np.empty((2, len(answer_keys)), np.bool_)
    table = np.zeros(0, np.uint64)
    sides = np.zeros(0, np.uint8)  # 1 if the question has the key in a slot, plus 2 if the answer
    question_slots = np.empty(len(question_keys), np.uint32)
    answer_slots = np.empty(len(answer_keys), np.uint32)
    for row in range(len(question_offsets) - 1):
        question = slice(question_offsets[row], question_offsets[row + 1])
        answer = slice(answer_offsets[row], answer_offsets[row + 1])
        size = 4096
        while size < 8 * (question.stop - question.start + answer.stop - answer.start):
            size *= 2
        if size > len(table):
            table, sides = np.zeros(size, np.uint64), np.zeros(size, np.uint8)
        used = sides[:size]
        _enter(
            question_keys[question], 1, table, used, question_slots[question], asked[0][question]
        )
        _enter(answer_keys[answer], 2, table, used, answer_slots[answer], answered[0][answer])
        _read(question_slots[question], used, asked[1][question])
        _read(answer_slots[answer], used, answered[1][answer])
        for slot in range(size):
            used[slot] = 0
    return asked, answered


@kernel
def _enter(
    keys: NDArray[np.uint64],
    side: int,
    table: NDArray[np.uint64],
    sides: NDArray[np.uint8],
    slots: NDArray[np.uint32],
    first: NDArray[np.bool_],
) -> None:
    mask = np.uint64(len(sides) - 1)
    for index in range(len(keys)):
        key = keys[index]
        slot = key & mask
        while min(np.uint64(sides[slot]), table[slot] ^ key):  # taken, by another key
            slot = (slot + np.uint64(1)) & mask
        first[index] = sides[slot] & side == 0
        table[slot], slots[index] = key, slot
        sides[slot] |= side


@kernel
def _read(slots: NDArray[np.uint32], sides: NDArray[np.uint8], shared: NDArray[np.bool_]) -> None:
    for index in range(len(slots)):
        shared[index] = sides[slots[index]] == 3
