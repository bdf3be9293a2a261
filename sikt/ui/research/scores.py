"""Scores as every research page shows them."""

import math
from collections.abc import Callable, Mapping

import pandas as pd
import streamlit as st

from sikt.wording.research import (
    NO_AUC,
    NO_INTERVAL,
    SCORE_LABELS,
    SCORE_MEANINGS,
    bracketed,
    change,
    loss_change,
    model_label,
    score,
)


def show_score(name: str, row: Mapping[str, float] | pd.Series) -> None:
    """One of a row's scores, with its 95% interval if the row has it."""
    ends = [row.get(f"{name}_{end}", math.nan) for end in ("low", "high")]
    interval = None if math.isnan(ends[0]) else " to ".join(score(name, end) for end in ends)
    st.metric(
        SCORE_LABELS[name], score(name, row[name]), help=SCORE_MEANINGS[name], delta_description=interval
    )


def explain_gaps(auc: float, low: float) -> None:
    """Say why an AUC, or its interval, is missing."""
    if math.isnan(low):
        st.caption(NO_AUC if math.isnan(auc) else NO_INTERVAL)


def with_intervals(table: pd.DataFrame, columns: list[str], show: Callable[[float], str]) -> list[str]:
    """Each row's figure and interval, from the three columns that hold them."""
    return [bracketed(*map(show, row)) for row in table[columns].to_numpy()]


def show_comparison(table: pd.DataFrame) -> None:
    """A table of `evaluation.compare`: the first model against the others."""
    leads = {
        "auc": with_intervals(table, ["auc_gain", "auc_gain_low", "auc_gain_high"], change),
        "log_loss": with_intervals(
            table,
            ["log_loss_gain", "log_loss_gain_low", "log_loss_gain_high"],
            loss_change,
        ),
    }
    shown = {"Model": list(table["model"].map(model_label))}
    for name, label in SCORE_LABELS.items():
        shown[label] = [score(name, value) for value in table[name]]
        if name in leads:
            shown[f"Lead in {label.replace('Log', 'log')}"] = ["", *leads[name][1:]]
    del shown[SCORE_LABELS["brier"]]
    meanings = {
        label: st.column_config.Column(help=SCORE_MEANINGS[name]) for name, label in SCORE_LABELS.items()
    }
    st.dataframe(pd.DataFrame(shown), hide_index=True, column_config=meanings)
    st.caption(
        "A lead is how far the first model is ahead of that row, on the same answers; AUC's is in points. "
        "Ranges are 95% intervals from resampling students."
    )
    explain_gaps(table["auc"].iloc[0], table["auc_low"].iloc[0])
