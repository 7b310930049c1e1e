"""What the experiments on recurrent networks share."""

from typing import Self

import numpy as np
from pydantic import model_validator

from fastrule.languages.choice import LanguageChoice
from fastrule.simd import LANES
from fastrule.srn.network import Shape, step_cycles
from fastrule.srn.settings import NetworkSettings
from fastrule.sweeper.experiment import Column, Params

FROZEN_MEASURES = {
    "rmse": Column("float", "Root mean squared error of the outputs over the language, with weights frozen."),
    "prediction_error": Column(
        "float", "Share of symbols mispredicted over the language, with weights frozen."
    ),
    "reach": Column("int", "Counting languages: the largest N with every n up to N right, or 0."),
}


class OnLanguage(LanguageChoice, NetworkSettings, Params):
    """The parameters of a network that reads a language."""

    @property
    def network_shape(self) -> Shape:
        return self.shape(len(self.chosen_language().alphabet))

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        _ = self.network_shape
        return self


def training_seconds(shape: Shape, symbols: float) -> float:
    return 5e-5 + symbols * min(step_cycles(shape, False) / LANES, step_cycles(shape, True)) / 2.5e9


def diverged(*weights: np.ndarray) -> dict[int, str]:
    finite = np.logical_and.reduce([np.isfinite(each).all(axis=1) for each in weights])
    return dict.fromkeys(np.flatnonzero(~finite).tolist(), "diverged: the weights are no longer finite")
