"""The tabs of the page about the paper."""

import pandas as pd
import streamlit as st

from sikt.reproduce.findings import RULE
from sikt.reproduce.results import Results
from sikt.ui.downloads import download_table
from sikt.ui.widgets import literal
from sikt.wording.reproduction import Section, leading_inputs

_BADGES = {
    "held": ":blue-badge[✓ held]",
    "partly held": ":gray-badge[≈ partly held]",
    "did not hold": ":orange-badge[✗ did not hold]",
    "not tested": ":gray-badge[not tested]",
}


def findings_tab(results: Results) -> None:
    caveat, *method = results.about
    st.info(literal(caveat), icon=":material/info:")
    findings = results.findings
    table = {
        "The paper found": findings["finding"].map(literal),
        "Here": findings["verdict"].map(_BADGES),
        "Evidence": findings["evidence"].map(literal),
    }
    st.table(pd.DataFrame(table), border="horizontal", hide_index=True)
    st.caption(literal(RULE))
    _download(results, findings, "findings")
    st.subheader("How it was run", anchor=False)
    st.markdown("\n".join(f"- {literal(note)}" for note in method))
    st.markdown("To run it on logs of your own: `sikt reproduce CORPUS -o DIR`.")


def table_tab(section: Section, results: Results) -> None:
    st.subheader(section.title, anchor=False)
    st.caption(f"{literal(section.note)} The data differ: compare patterns, not single figures.")
    with st.grid(2, min_column_width=700):
        with st.card("Ours"):
            _show(section.ours)
            _download(results, results.ours[section.key], section.key)
        with st.card("The paper's"):
            _show(section.paper)
            download_table(
                results.paper[section.key], f"{section.key}_paper", model="as printed in the paper"
            )


def importance_tab(results: Results) -> None:
    st.subheader("Figure 4: the inputs that matter most", anchor=False)
    st.caption(
        "Each log's leading inputs, with their mean absolute SHAP value in points, over a sample of at most "
        f"{results.setting.cases:,} answers. In the paper the first four are q_acc, sq_acc, sk_acc and q_mt."
    )
    _show(leading_inputs(results))
    _download(results, results.ours["importance"], "importance")


def _download(results: Results, table: pd.DataFrame, name: str) -> None:
    run = {"run_by_sikt": results.record["sikt"], **results.record["setting"]}
    download_table(table, name, model="trained by sikt reproduce", **run)


def _show(table: pd.DataFrame) -> None:
    """On a narrow screen cells wrap, but a mark or unit stays with its figure."""
    st.table(table.fillna("").replace(r" ([/▲▼≈k])", "\u00a0\\1", regex=True), border="horizontal")
