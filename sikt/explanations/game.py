"""The game that SHAP values are of: a prediction with only some of its inputs shown."""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sikt.model import Model
from sikt.model.feed import Batch


class Game(NamedTuple):
    """One game per case. The head's first layer is `common` plus the `parts` of the players shown."""

    model: Model
    common: Tensor
    parts: Tensor
    last: Tensor

    @classmethod
    def of(cls, model: Model, batch: Batch, last: NDArray[Any]) -> "Game":
        """`last` is each case's calibrated last layer, bias last."""
        encoded, first, owned = model.encode(batch), model.network.first, model.masks.owned
        parts = torch.stack([encoded[:, mine] @ first.weight[:, mine].T for mine in owned.bool()], 1)
        return cls(
            model, first(encoded * model.masks.context), parts, torch.tensor(last, dtype=torch.float32)
        )

    def take(self, cases: slice) -> "Game":
        return Game(self.model, self.common[cases], self.parts[cases], self.last[cases])

    def sums(self, coalitions: Tensor) -> Tensor:
        """The first layer's sums for every case and coalition."""
        return torch.baddbmm(self.common[:, None], coalitions.expand(len(self.parts), -1, -1), self.parts)

    def finish(self, sums: Tensor) -> Tensor:
        """From those sums, which it overwrites, to chances of a right answer."""
        hidden = self.model.network.finish(sums)
        return torch.baddbmm(self.last[:, -1:, None], self.last[:, None, :-1], hidden.mT)[:, 0].sigmoid_()

    def __call__(self, coalitions: Any) -> NDArray[np.float64]:
        """Chances by case and coalition; a coalition is a row with a 1 for each player shown."""
        return self.finish(self.sums(torch.as_tensor(coalitions, dtype=torch.float32))).double().numpy()
