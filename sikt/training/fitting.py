"""Fits a SIKT network to examples."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sikt.features.tracker import CHUNK
from sikt.loop import OnEpoch, Schedule, device, fit
from sikt.metrics import validation_scores
from sikt.model.feed import Batch
from sikt.model.masking import Masks
from sikt.model.network import Network
from sikt.model.threads import one_thread
from sikt.training.examples import Examples, joined

_MASK_STOCK = 16


class Pool(NamedTuple):
    """Examples, and their share of what is drawn."""

    examples: Examples
    weight: float


def _logits(network: Network, batch: Batch, keep: Tensor, keep_steps: Tensor) -> Tensor:
    steps = batch.steps * keep_steps.to(batch.steps.device)[..., None, None, :]
    logits: Tensor = network(network.encode(batch.inputs, steps, batch.present) * keep.to(steps.device))
    return logits


@one_thread()
def fit_network(
    network: Network,
    pools: Sequence[Pool],
    checks: Sequence[Examples],
    schedule: Schedule,
    *,
    batch_size: int = 512,
    steps: int | None = None,
    masked: bool = True,
    removed: Collection[str] = (),
    penalty: Callable[[], Tensor] | None = None,
    on_epoch: OnEpoch = None,
) -> pd.DataFrame:
    """Train in place and return the learning curve; validation is the mean over `checks`.

    An epoch is `steps` batches drawn by the pools' weights or, without `steps`, every example once.
    `masked` hides inputs at random; `removed` ones are never shown; `penalty` adds to each loss.
    """
    where, masks = device(), Masks(network)
    network.to(where).requires_grad_(True)
    everything = joined([pool.examples for pool in pools])
    sizes = torch.tensor([len(pool.examples.y) for pool in pools])
    flags = masks.flags(removed)
    always = masks.keep(flags, flags)

    def draw() -> Tensor:
        if steps is None:
            return torch.randperm(len(everything.y))
        pool = torch.multinomial(
            torch.tensor([pool.weight for pool in pools]), steps * batch_size, replacement=True
        )
        return (sizes.cumsum(0) - sizes)[pool] + torch.randint(2**62, pool.shape) % sizes[pool]

    def losses() -> Iterator[Tensor]:
        # Rows are drawn afresh, so one stock of masks per epoch is as random as a mask per row.
        stock = [
            part * fixed for part, fixed in zip(masks.draw(_MASK_STOCK * batch_size), always, strict=True)
        ]
        for step, rows in enumerate(draw().split(batch_size)):
            batch, y = everything.take(rows, where)
            first = step % _MASK_STOCK * batch_size
            keep = [part[first : first + len(rows)] for part in stock] if masked else always
            loss = binary_cross_entropy_with_logits(_logits(network, batch, *keep), y)
            yield loss + penalty() if penalty else loss

    def check(examples: Examples) -> tuple[float, float]:
        y = examples.y.numpy()
        batches = (examples.take(slice(at, at + CHUNK), where).batch for at in range(0, len(y), CHUNK))
        p = torch.cat([_logits(network, batch, *always) for batch in batches]).sigmoid().cpu().numpy()
        return validation_scores(y, p)

    def validate() -> tuple[float, float]:
        loss, auc = pd.DataFrame([check(examples) for examples in checks], dtype=np.float64).mean()
        return loss, auc

    return fit(network, losses, validate, schedule, on_epoch)
