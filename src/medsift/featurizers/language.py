"""Which language a text is in, as far as choosing a model needs."""

import re
from functools import cache

import numpy as np
import stopwordsiso
from numpy.typing import NDArray

from medsift.featurizers.jit import kernel
from medsift.featurizers.texts import Texts

UNDETERMINED = "und"

_HAN, _KANA, _HANGUL, _LATIN, _OTHER = range(5)
_LATIN_LANGUAGES = ("en", "es", "fr", "de", "pt", "it", "nl", "id", "vi", "tr", "pl", "tl")
_WORD = re.compile(r"[^\W\d_]{2,}")


def detect_languages(texts: Texts) -> list[str | None]:
    """An ISO 639-1 code for each text, `und` for other scripts, or None where it has no words."""
    counts = count_script_words(texts.codes, texts.offsets)
    languages: list[str | None] = ["zh"] * len(texts)
    for row in np.flatnonzero(counts[:, _HAN] <= counts[:, _KANA:].sum(axis=1) * 4).tolist():
        languages[row] = _language(texts, row, *counts[row].tolist())  # not plainly Chinese
    return languages


def _language(
    texts: Texts, row: int, han: int, kana: int, hangul: int, latin: int, other: int
) -> str | None:
    if kana > 1 and 4 * kana > han:
        return "ja"
    # Chinese clinicians write drug and test names in Latin letters, so Han counts double.
    most = max(2 * han, hangul, latin, other)
    if most == 0:
        return None
    if most == 2 * han:
        return "zh"
    if most == latin:
        return _latin_language(texts.folded[row])
    return "ko" if most == hangul else UNDETERMINED


def _latin_language(text: str) -> str:
    """English, unless another language's function words clearly outnumber its own."""
    words = set(_WORD.findall(text))
    votes = {language: len(words & common) for language, common in _function_words().items()}
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] > votes["en"] + text.isascii() else "en"


@cache
def _function_words() -> dict[str, set[str]]:
    words = {language: stopwordsiso.stopwords(language) for language in _LATIN_LANGUAGES}
    # The English list holds every country's domain suffix, among them "de", "la" and "es".
    short = "am an as at be by do go he hi if in is it me my no of on or so to up us we"
    words["en"] = {word for word in words["en"] if len(word) > 2} | set(short.split())
    return words


@kernel
def count_script_words(codes: NDArray[np.uint32], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """Words by script. A Han, kana or Hangul character is a word; elsewhere a run of letters is."""
    counts = np.zeros((len(offsets) - 1, 5), np.int64)
    for row in range(len(offsets) - 1):
        previous = -1
        for code in codes[offsets[row] : offsets[row + 1]]:
            script = -1
            if 0x3400 <= code <= 0x9FFF or 0x20000 <= code <= 0x323AF:
                script = _HAN
            elif 0x3041 <= code <= 0x30FA:
                script = _KANA
            elif 0xAC00 <= code <= 0xD7A3:
                script = _HANGUL
            elif 0x61 <= code <= 0x7A or 0xDF <= code <= 0x24F or 0x1E00 <= code <= 0x1EFF:
                script = _LATIN
            elif 0x370 <= code <= 0x1DFF:
                script = _OTHER
            if script >= 0 and (script < _LATIN or script != previous):
                counts[row, script] += 1
            previous = script
    return counts
