"""The Predictions page's views of how good the predictions are."""

from typing import Any

import pandas as pd
import streamlit as st

from sikt import metrics
from sikt.charts.accuracy import calibration_chart, cohort_chart, roc_chart
from sikt.cohorts import DIMENSIONS, divide, scores_by
from sikt.model import Scored
from sikt.ui import state
from sikt.ui.downloads import download_table
from sikt.ui.research.notebook import kept
from sikt.ui.research.scores import show_comparison, show_score
from sikt.ui.shell import current_evaluation
from sikt.ui.widgets import literal, show_chart
from sikt.wording.numbers import count
from sikt.wording.research import DIMENSION_LABELS, NO_AUC, SCORE_LABELS, SCORE_MEANINGS

MOST_DRAWN, MOST_LISTED = 20, 1000
_ALERTS = {
    "better": (st.success, "check_circle"),
    "level": (st.info, "check_circle"),
    "no_better": (st.warning, "warning"),
    "too_little": (st.warning, "help"),
}


def trust_tab(scored: Scored) -> None:
    table, verdict = current_evaluation(scored)
    alert, icon = _ALERTS[verdict.level]
    alert(verdict.sentence, icon=f":material/{icon}:")
    if state.visit().model_choice == state.OWN_MODEL:
        st.caption(
            "If your model was trained on these answers, these figures flatter it. "
            "The Train page scores it on students it has not seen."
        )
    with st.grid(4, min_column_width=125, border=True):
        for name in ("auc", "acc", "log_loss", "ece"):
            show_score(name, table.iloc[0])
    show_comparison(table)
    download_table(table, "evaluation", "Download the scores", seed=0)
    roc = state.memo("roc", lambda: metrics.roc_points(scored.y, scored.p))
    bins = state.memo("calibration", lambda: metrics.calibration_bins(scored.y, scored.p))
    with st.grid(2, min_column_width=320):
        with st.card("Telling right from wrong (ROC)", caption="The further above the diagonal, the better."):
            if roc.empty:
                st.caption(NO_AUC)
            else:
                show_chart(roc_chart({"Model": roc}), "roc")
                download_table(roc, "roc", "Download the points")
        with st.card("Does 70% mean 70%? (calibration)", caption="The closer to the diagonal, the better."):
            show_chart(calibration_chart({"Model": bins}), "calibration")
            download_table(bins, "calibration", "Download the bins")


def cohorts_tab(scored: Scored) -> None:
    labels = DIMENSION_LABELS | {
        name: f"Your column: {name}" for name in scored.log.extra if name not in DIMENSIONS
    }
    by = st.selectbox(
        "Divide the answers by", labels, format_func=labels.__getitem__, width=340, **kept("by", private=True)
    )
    table = state.memo(("scores by", by), lambda: scores_by(scored, by))
    drawn = _largest(table, MOST_DRAWN)
    if len(drawn) < len(table):
        st.caption(f"The charts show the {MOST_DRAWN} largest of {count(len(table), 'cohort')}.")
    with st.grid(2, min_column_width=340):
        with st.card("Accuracy", caption=literal(labels[by])):
            show_chart(cohort_chart(drawn, {"auc": "AUC", "acc": "Accuracy"}, "Score"), "accuracy_by_cohort")
        with st.card("Calibration", caption="Where the marks meet, the model is right on average."):
            columns = {"observed": "What happened", "predicted": "What was predicted"}
            show_chart(cohort_chart(drawn, columns, "Share right"), "calibration_by_cohort")
    _show_scores(_largest(table, MOST_LISTED), len(table))
    download_table(table, "scores_by_cohort", by=by)
    _calibration_curves(scored, by, list(_largest(table, MOST_LISTED)["cohort"]))


def _largest(table: pd.DataFrame, most: int) -> pd.DataFrame:
    return table.nlargest(most, "n_answers").sort_index()


def _show_scores(listed: pd.DataFrame, total: int) -> None:
    number = st.column_config.NumberColumn
    columns: dict[str, Any] = {
        "cohort": st.column_config.TextColumn("Cohort", width="medium"),
        "n_answers": number("Answers", format="localized"),
        "observed": number("Right", format="percent", step=0.001),
        "predicted": number("Predicted", format="percent", step=0.001),
    }
    for name, label in SCORE_LABELS.items():
        style = "%.3f" if name in ("log_loss", "brier") else "percent"
        columns[name] = number(label, help=SCORE_MEANINGS[name], format=style, step=0.001)
    # The table would cut digits off rather than round them.
    st.dataframe(listed.round(3), hide_index=True, column_config=columns, placeholder="undefined")
    notes = ["Small cohorts are noisy: chance alone makes their calibration error look large."]
    if listed["auc"].isna().any():
        notes.append("AUC is undefined for a cohort whose answers are all right or all wrong.")
    if len(listed) < total:
        notes.append(f"The {len(listed):,} largest are listed; the download has all {total:,}.")
    st.caption(" ".join(notes))


def _calibration_curves(scored: Scored, by: str, names: list[str]) -> None:
    panel = st.expander("Calibration curves of single cohorts", key="curves", on_change="rerun")
    if not panel.open:
        return
    with panel:
        ends = list(dict.fromkeys([names[0], names[-1]]))
        chosen = st.multiselect("Up to three", names, ends, max_selections=3, select_all=False)
        positions, cohorts = divide(scored, by)
        parts = {name: positions[cohorts == name] for name in chosen}
        curves = {name: metrics.calibration_bins(scored.y[at], scored.p[at]) for name, at in parts.items()}
        show_chart(calibration_chart(curves).update_layout(showlegend=True), "cohort_calibration")
