"""The yardstick: jieba on both texts, and a dense NumPy DBN of the paper's size."""

import logging
import time
from collections import Counter
from itertools import pairwise

import jieba
import jieba.posseg
import numpy as np

LAYERS = (1904, 1904, 1500, 1000)


def stage_seconds(rows):
    """CPU seconds in each stage, with the rows as one batch. Dense weights cost the same
    whatever their values, so they are random."""
    jieba.setLogLevel(logging.ERROR)
    jieba.initialize()
    random = np.random.default_rng(0)
    weights = [random.normal(0, 0.02, shape).astype(np.float32) for shape in pairwise(LAYERS)]

    times = [time.process_time()]
    words = [jieba.lcut(row["answer"]) for row in rows]
    times.append(time.process_time())
    for row in rows:
        jieba.posseg.lcut(row["question"])
    times.append(time.process_time())
    common = Counter(word for each in words for word in each).most_common(LAYERS[0])
    columns = {word: column for column, (word, _) in enumerate(common)}
    building = time.process_time() - times[-1]  # the vocabulary is training's work
    units = np.zeros((len(rows), LAYERS[0]), np.float32)
    for row, each in enumerate(words):
        units[row, [columns[word] for word in each if word in columns]] = 1
    for layer in weights:
        units = 1 / (1 + np.exp(-(units @ layer)))
    times.append(time.process_time() - building)
    names = ("cut the answer", "tag the question", "dense DBN")
    return {name: end - start for name, (start, end) in zip(names, pairwise(times), strict=True)}
