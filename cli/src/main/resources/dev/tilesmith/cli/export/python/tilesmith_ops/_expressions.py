"""Sizes as plans write them, such as ``(B * ceil(T / 64))``. Dimensions may be symbolic."""

import operator
import re
from collections import deque
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import torch

Dimensions = Mapping[str, int]
Size = Callable[[Dimensions], int]

_TOKEN = re.compile(r"[\w.?-]+|\S")


def _divide(a: int, b: int) -> int:
    if b == 0:
        return 0  # An empty problem has an empty grid.
    return a // b if a >= 0 else -(-a // b)


# A result may be a SymInt, which stands in for an int without being one.
_OPERATIONS: dict[str, Callable[[int, int], Any]] = {
    "+": operator.add,
    "*": operator.mul,
    "/": _divide,
    "ceil/": lambda a, b: 0 if b == 0 else (a + b - 1) // b,
    "min,": torch.sym_min,
    "max,": torch.sym_max,
}


def evaluate(text: str, dimensions: Dimensions) -> int:
    return _parse(text)(dimensions)


@cache
def _parse(text: str) -> Size:
    return _read(deque(_TOKEN.findall(text)))


def _read(tokens: deque[str]) -> Size:
    word = "" if tokens[0] == "(" else tokens.popleft()
    if not tokens or tokens[0] != "(":
        if word[0].isalpha():
            return operator.itemgetter(word)
        constant = int(word)
        return lambda _: constant
    tokens.popleft()
    left = _read(tokens)
    apply = _OPERATIONS[word + tokens.popleft()]
    right = _read(tokens)
    tokens.popleft()
    return lambda dimensions: apply(left(dimensions), right(dimensions))
