"""Strings as the kernels read them: one int32 a step, holding the input, the target and some flags."""

from collections.abc import Sequence

import numpy as np

from fastrule.languages.language import BOUNDARY, codes_of

SYMBOL = (1 << 14) - 1
TARGET_SHIFT = 14
FIRST, LAST, LIVE = 1 << 28, 1 << 29, 1 << 30


def steps_of(strings: Sequence[str]) -> np.ndarray:
    """A string of n symbols takes n + 1 steps: the boundary is its first input and its last target."""
    codes = codes_of(BOUNDARY + BOUNDARY.join(strings) + BOUNDARY).astype(np.int32)
    inputs, targets = codes[:-1], codes[1:]
    flags = np.where(inputs == 0, FIRST, 0) | np.where(targets == 0, LAST, 0) | LIVE
    return (inputs | targets << TARGET_SHIFT | flags).astype(np.int32)


def forget_flags(recurrent: bool, reset_context: bool) -> int:
    """The flags of the steps that start from a cleared context."""
    return LIVE if not recurrent else FIRST if reset_context else 0
