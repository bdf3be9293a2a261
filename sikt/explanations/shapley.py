"""Shapley values of a game: exact over every coalition, or estimated from a few that all cases share."""

from functools import cache
from math import comb

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sikt.explanations.design import COALITIONS, design
from sikt.explanations.game import Game

# Coalitions per matrix product: few enough to stay in the processor's cache.
_BLOCK_BITS = 13


@cache
def _subsets(players: int) -> Tensor:
    return (torch.arange(1 << players)[:, None] >> torch.arange(players) & 1).float()


@cache
def _weights(players: int) -> tuple[Tensor, Tensor]:
    """Per coalition: the share of its worth that members get beyond others, and that others lose."""
    joining = np.array([1 / (players * comb(players - 1, size)) for size in range(players)] + [0])
    sizes = np.bitwise_count(np.arange(1 << players)).astype(np.intp)
    return torch.from_numpy(joining[sizes - 1] + joining[sizes]), torch.from_numpy(joining[sizes])


def _exact_case(game: Game) -> Tensor:
    values = torch.zeros(game.parts.shape[1], dtype=torch.float64)
    # A player with nothing to tell changes no coalition's worth, and halves the work.
    active = game.parts[0].any(1)
    count = int(active.sum())
    if not count:
        return values
    low = min(count, _BLOCK_BITS)
    lows, highs, parts = _subsets(low), _subsets(count - low), game.parts[:, active]
    block, offsets = lows @ parts[:, :low], torch.addmm(game.common, highs, parts[0, low:])
    scratch = torch.empty_like(block)
    worth = torch.cat([game.finish(torch.add(block, offset, out=scratch)) for offset in offsets]).double()
    member, outsider = _weights(count)
    gains = worth * member.view_as(worth)
    shares = torch.cat([gains.sum(0) @ lows.double(), gains.sum(1) @ highs.double()])
    values[active] = shares - worth.flatten() @ outsider
    return values


def exact(game: Game) -> NDArray[np.float64]:
    cases = (game.take(slice(case, case + 1)) for case in range(len(game.parts)))
    return torch.stack([_exact_case(case) for case in cases]).numpy()


def sampled(game: Game, seed: int = 0) -> NDArray[np.float64]:
    cases, players = game.parts.shape[:2]
    coalitions, weights = design(players, seed)
    step = (1 << _BLOCK_BITS) // COALITIONS
    blocks = (game.take(slice(start, start + step)) for start in range(0, cases, step))
    values = torch.cat([block.finish(block.sums(coalitions)) for block in blocks]).double() @ weights
    # A player with nothing to tell is worth exactly 0: its sampling noise goes back to the others.
    active = game.parts.any(2)
    noise = (values * ~active).sum(1, keepdim=True) / active.sum(1, keepdim=True).clamp(min=1)
    return ((values + noise) * active).numpy()
