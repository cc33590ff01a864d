"""Which new tool or argument has most likely taken the place of one that is gone."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from math import log, sqrt

_ENOUGH = 0.3
_OF_THE_NAME = 0.6
"""The rest is the description's share."""
_WORDS_ALONE = 0.7
"""What a like description is worth under a wholly other name."""


def find_successors(
    gone: Mapping[str, str],
    new: Mapping[str, str],
    may_follow: Callable[[str, str], bool] = lambda *_: True,
) -> dict[str, str]:
    """Each is given with its description. A name or words that many share count for little."""
    names = _Weights([*gone, *new])
    texts = _Weights([*gone.values(), *new.values()])

    def score_of(old: str, now: str) -> float:
        name, text = names.similarity(old, now), texts.similarity(gone[old], new[now])
        return max(_OF_THE_NAME * name + (1 - _OF_THE_NAME) * text, _WORDS_ALONE * text)

    scores = [(score_of(old, now), old, now) for old in gone for now in new if may_follow(old, now)]
    found: dict[str, str] = {}
    for score, old, now in sorted(scores, reverse=True):
        if score >= _ENOUGH and old not in found and now not in found.values():
            found[old] = now
    return found


class _Weights:
    """TF-IDF, in which a word also matches one that holds it, as worksheet does sheet."""

    def __init__(self, texts: list[str]) -> None:
        self._words = {text: _words(text) for text in texts}
        counts = Counter(word for text in texts for word in self._words[text])
        self._weights = {word: log(1 + len(texts) / count) for word, count in counts.items()}

    def similarity(self, one: str, other: str) -> float:
        ours, theirs = self._words[one], self._words[other]
        return sqrt(self._share(ours, theirs) * self._share(theirs, ours))

    def _share(self, ours: frozenset[str], theirs: frozenset[str]) -> float:
        joined = " ".join(theirs)
        shared = (
            word
            for word in ours
            if word in theirs
            or (len(word) > 3 and (word in joined or any(t in word for t in theirs if len(t) > 3)))
        )
        return sum(self._weights[w] for w in shared) / (sum(self._weights[w] for w in ours) or 1)


def _words(text: str) -> frozenset[str]:
    found = re.findall(r"[A-Z]+(?![a-z])|[^\W_][^\W_A-Z]*", text[:300])
    return frozenset(word.casefold().removesuffix("s") for word in found)
