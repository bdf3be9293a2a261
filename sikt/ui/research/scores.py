"""Scores as every research page shows them."""

import math
from collections.abc import Callable

import pandas as pd
import streamlit as st

from sikt.wording.research import (
    NO_AUC,
    NO_INTERVAL,
    SCORE_LABELS,
    SCORE_MEANINGS,
    bracketed,
    change,
    model_label,
    score,
)


def show_score(name: str, value: float, **options: object) -> None:
    st.metric(SCORE_LABELS[name], score(name, value), help=SCORE_MEANINGS[name], **options)  # type: ignore[arg-type]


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
            lambda gain: "undefined" if math.isnan(gain) else f"{gain:+.3f}".replace("-", "−"),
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
        "In brackets: the 95% interval from resampling students."
    )
    explain_gaps(table["auc"].iloc[0], table["auc_low"].iloc[0])
