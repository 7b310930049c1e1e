"""What a user can set, and how large a problem can be."""

from dataclasses import dataclass
from numbers import Integral, Real

from fastrule.inputs import InputError

MAX_SLOTS = 32
MAX_SYMBOLS = 20_000
MAX_RULES = 128
MAX_EPOCHS = 1_000_000
MAX_LEARNING_RATE = 100
MAX_TABLE_BITS = 16 * 10**9
"""Distinct rows × slots (input and output) × symbols. The search keeps a bit for each."""
MAX_HIDDEN_UNITS = 500
"""There is one for each input symbol, with feature vectors or with the paper's method."""
MAX_FEATURES = 500


@dataclass(frozen=True)
class Settings:
    method: str = "search"
    """"search", or "paper" for the procedure of §5."""
    gate: str = "logistic"
    """"logistic" for the paper's normalised logistic, or "softmax"."""
    learning_rate: float = 0.3
    """Scales every gradient step."""
    projection: bool = True
    """If false, the paper's method only reads rules off the weights, and never injects them."""
    soft_constraints: bool = True
    epochs: int | None = None
    """Gradient steps between projections. None leaves it to the method."""
    max_rules: int | None = None

    def __post_init__(self) -> None:
        for name, choices in {
            "method": ("search", "paper"),
            "gate": ("logistic", "softmax"),
            "projection": (True, False),
            "soft_constraints": (True, False),
        }.items():
            if getattr(self, name) not in choices:
                raise InputError(
                    f"{name} must be {choices[0]!r} or {choices[1]!r}, not {getattr(self, name)!r}"
                )
        rate = self.learning_rate
        if not (isinstance(rate, Real) and 0 <= rate <= MAX_LEARNING_RATE):
            raise InputError(f"learning_rate must be a number from 0 to {MAX_LEARNING_RATE}, not {rate!r}")
        for name, most in {"epochs": MAX_EPOCHS, "max_rules": MAX_RULES}.items():
            count = getattr(self, name)
            if count is not None and not (isinstance(count, Integral) and 1 <= int(count) <= most):
                raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {count!r}")
        if self.method == "search" and not self.projection:
            raise InputError('projection can be switched off only with method="paper"')
