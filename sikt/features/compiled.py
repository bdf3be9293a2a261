"""How the passes over a log are compiled, and how they declare the columns that they fill."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
Record = Any
Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile once and keep the code on disk.

    Numba notices changes in the function's own file only, so compiled code calls no other file.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


class Column(NamedTuple):
    """One number that the network can be fed. Zero always means unknown or hidden.

    It is hidden and shown with `player`; one without a player describes the log as a whole.
    Ablation also hides it when the input named in `needs` is removed.
    """

    name: str
    player: str | None
    needs: str | None = None


def columns(player: str | None, names: str, needs: str | None = None) -> list[Column]:
    return [Column(name, player, needs) for name in names.split()]


def record(names: str, kind: str = "f4") -> np.dtype[Any]:
    return np.dtype([(name, kind) for name in names.split()])
