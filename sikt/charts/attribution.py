"""Why one prediction is what it is: the force plot and the waterfall."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from sikt.charts.axes import rows_axis
from sikt.charts.theme import FAINT, GREY, LOWERS, RAISES, figure
from sikt.wording.numbers import count, input_label, input_value, percent, points

if TYPE_CHECKING:
    from sikt.explanations import Attribution

LABELS_A_SIDE = 3
SMALLEST_LABELLED = 0.002


class Push(NamedTuple):
    """One input's share of a prediction."""

    size: float
    label: str
    value: str

    @property
    def hover(self) -> str:
        return f"<b>{self.label}</b><br>{self.value}<br>{points(self.size)}"


def force_plot(attribution: Attribution, row: int = 0, paper_names: bool = True) -> go.Figure:
    """Inputs that raise the chance push from the left, the others from the right; they meet at the chance."""
    pushes = _pushes(attribution, row, paper_names)
    base, chance = float(attribution.base[row]), float(attribution.p[row])
    sides = [[push for push in pushes if push.size * sign > 0] for sign in (1, -1)]
    reach = [sum(abs(push.size) for push in side) for side in sides]
    # The labels need room on both sides, clear of the lines to the first two pushes.
    left, right = (
        1.04 * max(own, 0.65 * max(reach), 0.02, sum(abs(p.size) for p in side[:2]) + 0.3 * sum(reach))
        for own, side in zip(reach, sides, strict=True)
    )
    traces, notes = [], []
    for side, colour, edge in zip(sides, (RAISES, LOWERS), (chance - left, chance + right), strict=True):
        tips = chance - np.cumsum([0.0, *(push.size for push in side)])
        traces += [_arrow(push, tips[i], (left + right) / 110, colour, i) for i, push in enumerate(side)]
        labelled = [push for push in side[:LABELS_A_SIDE] if abs(push.size) >= SMALLEST_LABELLED]
        for i, push in enumerate(labelled):
            depth = -0.45 - 1.35 * (len(labelled) - 1 - i)
            traces.append(_leader(tips[i] - push.size / 2, edge, depth, colour))
            notes.append(_label(push, edge, depth, colour))
    inwards = "right" if base > chance else "left"
    notes += [
        {"x": chance, "y": 1.05, "text": f"<b>{percent(chance)}</b>", "yanchor": "bottom", "font_size": 22},
        {
            "x": base,
            "y": 2.05,
            "text": f"typical answer: {percent(base)}",
            "yanchor": "bottom",
            "xanchor": inwards,
        },
    ]
    traces.append(_line([base, base], [1, 2.05], {"color": FAINT, "width": 1.5, "dash": "dot"}))
    step = next(step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1) if left + right < 9 * step or step == 1)
    return figure(
        *traces,
        height=310,
        showlegend=False,
        annotations=[{"showarrow": False, **note} for note in notes],
        xaxis={
            "range": [chance - left, chance + right],
            "tickvals": np.arange(0, 1.001, step),
            "tickformat": ".0%",
            "side": "top",
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
        yaxis={"range": [-4.4, 2.8], "visible": False, "fixedrange": True},
    )


def waterfall(attribution: Attribution, row: int = 0, top: int = 9, paper_names: bool = True) -> go.Figure:
    """From a typical answer to this prediction, one input at a time, the largest first."""
    pushes = _pushes(attribution, row, paper_names)
    if len(rest := pushes[top:]) > 1:
        pushes[top:] = [Push(sum(push.size for push in rest), count(len(rest), "other input"), "together")]
    base, chance = float(attribution.base[row]), float(attribution.p[row])
    sizes = [push.size for push in pushes]
    path = base + np.cumsum([0.0, *sizes])
    room = 0.3 * max(np.ptp(path), 0.02)
    steps = go.Waterfall(
        orientation="h",
        base=base,
        x=sizes,
        y=list(range(1, len(pushes) + 1)),
        text=[points(size).split()[0] for size in sizes],
        textposition="outside",
        hovertext=[push.hover for push in pushes],
        hovertemplate="%{hovertext}<extra></extra>",
        increasing={"marker": {"color": RAISES}},
        decreasing={"marker": {"color": LOWERS}},
        connector={"line": {"color": FAINT, "width": 1}},
    )
    ends = go.Scatter(
        x=[base, chance],
        y=[0, len(pushes) + 1],
        text=[f"<b>{percent(value, 1)}</b>" for value in (base, chance)],
        mode="markers+text",
        textposition="middle right",
        marker={"color": GREY, "size": 11, "symbol": "diamond"},
        hoverinfo="skip",
    )
    labels = [
        "<b>A typical answer</b>",
        *(f"{p.label}<br><b>{p.value}</b>" for p in pushes),
        "<b>This one</b>",
    ]
    return figure(
        steps,
        ends,
        height=80 + 38 * len(labels),
        showlegend=False,
        xaxis={
            "title": "Chance of a right answer (steps in points)",
            "tickformat": ".0%",
            "range": [path.min() - room, path.max() + room],
        },
        yaxis=rows_axis(labels),
    )


def _pushes(attribution: Attribution, row: int, paper_names: bool) -> list[Push]:
    """The row's inputs, the largest push first."""
    shown = attribution.data.iloc[row]
    pushes = [
        Push(float(size), input_label(name, paper_names), input_value(name, shown[name]))
        for name, size in zip(attribution.players, attribution.values[row], strict=True)
    ]
    return sorted(pushes, key=lambda push: -abs(push.size))


def _arrow(push: Push, tip: float, notch: float, colour: str, rank: int) -> go.Scatter:
    tail = tip - push.size
    back = np.sign(push.size) * notch
    return go.Scatter(
        x=[tip, tip - back, tail - back, tail, tail - back, tip - back, tip],
        y=[0.5, 1, 1, 0.5, 0, 0, 0.5],
        mode="lines",
        fill="toself",
        fillcolor=colour,
        opacity=0.68 if rank % 2 else 1,
        line={"width": 0},
        text=push.hover,
        hoveron="fills",
        hoverinfo="text",
    )


def _line(x: list[float], y: list[float], style: dict[str, Any]) -> go.Scatter:
    return go.Scatter(x=x, y=y, mode="lines", line=style, hoverinfo="skip")


def _leader(middle: float, edge: float, depth: float, colour: str) -> go.Scatter:
    return _line([middle, middle, edge], [0, depth, depth], {"color": colour, "width": 1})


def _label(push: Push, edge: float, depth: float, colour: str) -> dict[str, Any]:
    side = "left" if push.size > 0 else "right"
    text = f"{push.label}<br>{push.value} <b><span style='color:{colour}'>{points(push.size)}</span></b>"
    return {"x": edge, "y": depth, "text": text, "xanchor": side, "align": side, "yanchor": "top"}
