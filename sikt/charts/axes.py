"""Axes whose ticks are named rows."""

from typing import Any

from sikt.wording.numbers import input_label


def input_axis(names: list[str]) -> dict[str, Any]:
    """An axis with a row per input from the top down, the paper's name under each label."""
    return rows_axis([f"{input_label(name, False)}<br><i>{name}</i>" for name in names])


def rows_axis(labels: list[str]) -> dict[str, Any]:
    """An axis that names rows 0, 1, 2… from the top down."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
    }
