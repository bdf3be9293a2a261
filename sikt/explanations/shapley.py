"""Shapley values of a game: exact over every coalition, or estimated from one shared sample."""

from functools import cache
from math import comb

import numpy as np
import torch
from numpy.typing import NDArray

from sikt.explanations.game import Game
from sikt.model import Progress

COALITIONS = 512
# Coalitions per matrix product: few enough to stay in the processor's cache.
_BLOCK_BITS = 11

Floats = NDArray[np.float64]


@cache
def _subsets(players: int) -> Floats:
    return (np.arange(1 << players)[:, None] >> np.arange(players) & 1).astype(np.float64)


@cache
def _weights(players: int) -> tuple[Floats, Floats]:
    """Per coalition: the share of its worth that members get beyond others, and that others lose."""
    joining = np.array([1 / (players * comb(players - 1, size)) for size in range(players)] + [0])
    sizes = np.bitwise_count(np.arange(1 << players)).astype(np.intp)
    return joining[sizes - 1] + joining[sizes], joining[sizes]


def _exact_case(game: Game) -> Floats:
    values = np.zeros(game.parts.shape[1])
    # A player with nothing to tell changes no coalition's worth, and halves the work.
    active = game.parts[0].any(1)
    count = int(active.sum())
    if not count:
        return values
    low = min(count, _BLOCK_BITS)
    lows, highs = _subsets(low), _subsets(count - low)
    parts = game.parts[:, active]
    block = game.common + torch.from_numpy(lows).float() @ parts[:, :low]
    offsets = torch.from_numpy(highs).float() @ parts[0, low:]
    scratch = torch.empty_like(block)
    worth = (
        torch.cat([game.finish(torch.add(block, offset, out=scratch)) for offset in offsets]).double().numpy()
    )
    member, outsider = _weights(count)
    gains = worth * member.reshape(worth.shape)
    shares = np.concatenate([gains.sum(0) @ lows, gains.sum(1) @ highs])
    values[active.numpy()] = shares - (worth.ravel() * outsider).sum()
    return values


def exact(game: Game, progress: Progress = None) -> Floats:
    cases = len(game.parts)
    values = np.zeros(game.parts.shape[:2])
    for case in range(cases):
        values[case] = _exact_case(game.take(slice(case, case + 1)))
        if progress:
            progress((case + 1) / cases)
    return values


def _design(players: int, seed: int) -> tuple[Floats, Floats]:
    """Coalitions in complementary pairs, and the matrix that turns their worths into values.

    This is KernelSHAP: every coalition of one player, the rest drawn by the Shapley kernel.
    """
    rng = np.random.default_rng(seed)
    sizes = np.arange(2, players - 1)
    kernel = 1 / (sizes * (players - sizes))
    drawn = COALITIONS // 2 - players - 1
    chosen = sizes[np.searchsorted(kernel.cumsum() / kernel.sum(), (np.arange(drawn) + 0.5) / drawn)]
    halves = np.vstack([np.eye(players), rng.random((drawn, players)).argsort(1) < chosen[:, None]])
    weights = np.concatenate(
        [np.full(players, 1 / (players * (players - 1))), np.full(drawn, kernel.sum() / 2 / drawn)]
    )
    inner, weights = np.vstack([halves, 1 - halves]), np.tile(weights, 2)
    # Weighted least squares under the constraint that the values add up.
    system = np.ones((players + 1, players + 1))
    system[:-1, :-1], system[-1, -1] = (inner.T * weights) @ inner, 0
    inverse = np.linalg.inv(system)[:-1]
    solve = np.column_stack([inverse[:, :-1] @ (inner.T * weights), inverse[:, -1]])
    return np.vstack([inner, np.ones(players), np.zeros(players)]), np.column_stack([solve, -solve.sum(1)])


def sampled(game: Game, seed: int = 0, progress: Progress = None) -> Floats:
    cases, players = game.parts.shape[:2]
    coalitions, solve = _design(players, seed)
    shown, step = torch.from_numpy(coalitions).float(), (1 << _BLOCK_BITS) // COALITIONS
    worth = torch.empty(cases, COALITIONS)
    for start in range(0, cases, step):
        some = game.take(slice(start, start + step))
        worth[start : start + step] = some.finish(some.sums(shown))
        if progress and start % 256 == 0:
            progress(start / cases)
    values = worth.double().numpy() @ solve.T
    # A player with nothing to tell is worth exactly 0: its sampling noise goes back to the others.
    active = game.parts.any(2).numpy()
    noise = (values * ~active).sum(1, keepdims=True) / np.maximum(active.sum(1, keepdims=True), 1)
    return np.asarray((values + noise) * active)
