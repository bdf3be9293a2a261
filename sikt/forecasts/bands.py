"""Chances as the bands that teachers see."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sikt.errors import SiktError

BANDS = ("needs help", "developing", "secure", "too little evidence")


@dataclass(frozen=True)
class Bands:
    """Below `low` needs help, from `high` is secure, and under `evidence` answers is too little to say."""

    low: float = 0.5
    high: float = 0.75
    evidence: int = 3

    def __post_init__(self) -> None:
        if not 0 <= self.low <= self.high <= 1:
            raise SiktError(
                f"The band cuts must rise from 0 to 1, like 0.5 and 0.75, not {self.low} and {self.high}."
            )

    def of(self, p: Any, n_answers: Any) -> pd.Categorical:
        band = np.digitize(p, [self.low, self.high])
        return pd.Categorical.from_codes(
            np.where(np.asarray(n_answers) < self.evidence, len(BANDS) - 1, band), BANDS
        )
