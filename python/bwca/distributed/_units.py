"""Weights as demands: whole numbers of a common step where there is one, as in the core."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Unit:
    weight: float
    """That of a demand of 1."""
    is_step: bool
    """Whether all demands are whole. Otherwise all are below 1, so that the core takes none so."""

    def demands(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.rint(weights / self.weight) if self.is_step else weights / self.weight

    def down(self, loads: Any) -> Any:
        return np.floor(loads + 1e-9) if self.is_step else loads

    def up(self, loads: Any) -> Any:
        return np.ceil(loads - 1e-9) if self.is_step else loads


def common_step(amounts: NDArray[np.float64], largest: float, rounding: float) -> float:
    """The greatest number of which the amounts are multiples: 0.1 for 0.3 and 0.5.

    It is 0 if it is so small beside `largest` that their relative `rounding` could explain it.
    """
    least, rounding = float(amounts.min()), rounding + 1e-15
    if least > 0 and largest < 2**53 and np.all(amounts % 1 == 0):
        return float(np.gcd.reduce(amounts.astype(np.int64)))
    parts, most = 1.0, min(1e9, 0.01 / rounding) * (least / largest)
    while parts <= most:
        multiples = amounts / least * parts
        is_off = np.abs(multiples - np.rint(multiples)) > rounding * multiples
        if not is_off.any():
            return least / parts
        parts *= _denominator(float(multiples[is_off.argmax()]), rounding)
    return 0


def _denominator(x: float, rounding: float) -> float:
    """The first of the continued fraction of x that makes x whole."""
    previous, q, rest = 0.0, 1.0, x
    while abs(q * x - round(q * x)) > rounding * q * x and rest % 1:
        rest = 1 / (rest % 1)
        previous, q = q, rest // 1 * q + previous
    return max(q, 2)
