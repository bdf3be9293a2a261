"""Ablations and learning curves."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from sikt.charts.axes import rows_axis
from sikt.charts.theme import BLUE, GREY, ORANGE, figure
from sikt.wording.research import group_label


def ablation_chart(methods: Mapping[str, pd.DataFrame]) -> go.Figure:
    """The change in AUC with its interval, for one or two ablation tables with the same rows."""
    tables = {name: table[table["removed"] != "none"] for name, table in methods.items()}
    bars = [
        go.Bar(
            x=100 * table["delta_auc"],
            orientation="h",
            name=name,
            opacity=0.75,
            marker={"color": colour, "pattern": {"shape": shape, "solidity": 0.15, "fillmode": "overlay"}},
            error_x={
                "array": 100 * (table["delta_high"] - table["delta_auc"]),
                "arrayminus": 100 * (table["delta_auc"] - table["delta_low"]),
                "color": GREY,
                "thickness": 2.5,
            },
            hovertemplate=f"{name}: %{{x:+.2f}} points<extra></extra>",
        )
        for (name, table), colour, shape in zip(tables.items(), (BLUE, ORANGE), ("", "/"), strict=False)
    ]
    labels = [group_label(name) for name in next(iter(tables.values()))["removed"]]
    return figure(
        *bars,
        height=120 + (22 + 14 * len(bars)) * len(labels),
        showlegend=True,
        xaxis={"title": "Change in AUC (points)", "zeroline": True, "zerolinecolor": GREY, "showgrid": True},
        yaxis=rows_axis(labels),
    )


def training_chart(curve: pd.DataFrame, epochs: int) -> go.Figure:
    """Log loss by epoch, with a ring round the best epoch on the validation students."""
    best = curve.iloc[[int(np.argmin(curve["valid_loss"]))]]
    lines = [
        go.Scatter(
            x=curve["epoch"],
            y=curve[column],
            name=name,
            mode="lines+markers",
            line=line,
            hovertemplate="%{y:.4f}",
        )
        for column, name, line in (
            ("valid_loss", "Validation students", {"color": BLUE, "width": 2.5}),
            ("train_loss", "Training, some inputs hidden", {"color": ORANGE, "dash": "dash"}),
        )
    ]
    kept = go.Scatter(
        x=best["epoch"],
        y=best["valid_loss"],
        name="Kept",
        mode="markers",
        marker={"symbol": "circle-open", "size": 16, "color": BLUE, "line_width": 2},
        hoverinfo="skip",
    )
    return figure(
        *lines,
        kept,
        height=340,
        hovermode="x unified",
        xaxis={
            "title": "Epoch (0 is before training)",
            "range": [-0.5, epochs + 0.5],
            "dtick": max(epochs // 10, 1),
            "zeroline": False,
        },
        yaxis={"title": "Log loss (lower is better)"},
    )
