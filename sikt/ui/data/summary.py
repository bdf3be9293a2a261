"""The import summary, and the students who are in only some files."""

from collections import Counter

import pandas as pd
import streamlit as st

from sikt.logs import ImportSummary, Log
from sikt.logs.options import ROLES
from sikt.logs.summary import listed
from sikt.logs.write import table_bytes
from sikt.ui.data.reading import Request, desk, submit
from sikt.ui.downloads import download_file
from sikt.ui.widgets import literal

_HEADINGS = {
    "source": "File",
    "format": "Read as",
    "rows_read": "Rows read",
    "rows_used": "Used",
    "rows_merged": "Merged",
    "rows_left_out": "Left out",
    "answers": "Answers",
}
_MOST_LINES = 40
_MOST_ASKED = 3
_MOST_CHOICES = 5000


def show_summary(summary: ImportSummary) -> None:
    read, used, merged, left_out, _ = summary.totals().values()
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(f"Of **{read:,}** rows, {used:,} were used, {merged:,} merged and {left_out:,} left out.")
        download_file(lambda: table_bytes(summary.rows()), "import_summary.csv", "Import summary")
    st.dataframe(summary.counts().rename(columns=_HEADINGS), hide_index=True)
    reasons = [
        (
            outcome.capitalize(),
            f"{len(rows):,} {unit}{'s' * (len(rows) > 1)}",
            reason,
            file.name,
            listed(pd.unique(rows), 8),
        )
        for file in summary.files
        for outcome, reason, unit, rows in file.reasons()
    ]
    if reasons:
        st.markdown("**Merged and left out**")
        st.dataframe(
            pd.DataFrame(reasons, columns=["What", "How many", "Why", "File", "Rows"]), hide_index=True
        )
    if lines := _assumptions(summary):
        st.markdown("**What was assumed**")
        st.markdown("\n".join(f"- {literal(line)}" for line in lines[:_MOST_LINES]))
        if len(lines) > _MOST_LINES:
            st.caption("The download has the rest.")


def _assumptions(summary: ImportSummary) -> list[str]:
    """Each assumption once, with the files that it is about."""
    files: dict[str, list[str]] = {}
    for file in summary.files:
        for sentence in file.assumptions:
            files.setdefault(sentence, []).append(file.name)
    several = len(summary.files) > 1
    return [
        f"{text} ({listed(names, 2)})" if several else text for text, names in files.items()
    ] + summary.assumptions


def show_guess(summary: ImportSummary, formats: tuple[str, ...]) -> None:
    """One line on the columns that were guessed, for the first file in one of these formats."""
    if file := next((file for file in summary.files if file.format in formats), None):
        roles = [f"{ROLES[role]}: **{literal(column)}**" for role, column in file.mapping.items() if column]
        if questions := file.guesses.get("questions"):
            roles.append(f"questions: **{literal(listed(questions, 4))}**")
        st.info(
            f"Check the columns: {' · '.join(roles)}. You can change them under Columns.",
            icon=":material/rule:",
        )


def show_look_alikes(request: Request, summary: ImportSummary) -> None:
    """Offer to merge spellings that may be one student."""
    declined = desk().not_alike
    pairs = [pair for pair in summary.look_alikes if pair not in declined]
    if not pairs:
        return
    with st.container(border=True, gap="xsmall"):
        for number, (old, new) in enumerate(pairs[:_MOST_ASKED]):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"Are **{literal(old)}** and **{literal(new)}** one student?", width="stretch")
                st.button(
                    "Yes, merge them", key=f"merge {number}", on_click=_merge, args=(request, {old: new})
                )
                st.button("No", key=f"apart {number}", on_click=declined.add, args=((old, new),))
        if len(pairs) > _MOST_ASKED:
            st.caption(f"There are {len(pairs)} such pairs. Under Students you can merge many at once.")


def _merge(request: Request, pairs: dict[str, str]) -> None:
    submit(request.with_options(merge={**request.options.get("merge", {}), **pairs}))


def show_students(request: Request, log: Log) -> None:
    absent, merging = st.columns([3, 2], gap="medium")
    with absent:
        st.markdown("**Students who are in only some files**")
        table = log.summary.absences() if log.summary else pd.DataFrame()
        if table.empty:
            st.caption("Nobody is missing from any file.")
        else:
            st.caption("They were away, or their name is spelt in two ways.")
            headings = {"stu_id": "Student", "files": "Files", "missing_from": "Missing from"}
            st.dataframe(table.rename(columns=headings), hide_index=True)
    with merging:
        _show_merging(request, log)


def _show_merging(request: Request, log: Log) -> None:
    st.markdown("**Merge two spellings of one student**")
    students = log.frame["stu_id"].cat.categories[:_MOST_CHOICES].tolist()
    edition = desk().edition
    old = st.selectbox("This spelling", students, index=None, key=f"old {edition}", accept_new_options=True)
    new = st.selectbox(
        "is the same student as", students, index=None, key=f"new {edition}", accept_new_options=True
    )
    is_ready = old in log.frame["stu_id"].cat.categories and new not in (None, old)
    st.button("Merge", key="merge", disabled=not is_ready, on_click=_merge, args=(request, {old: new}))
    pairs = [
        pair for pair in (log.summary.look_alikes if log.summary else []) if pair not in desk().not_alike
    ]
    # A spelling that resembles two students has to be merged by choice.
    doubtful = Counter(spelling for spelling, _ in pairs)
    if len(pairs := [pair for pair in pairs if doubtful[pair[0]] == 1]) > 1:
        st.dataframe(pd.DataFrame(pairs, columns=["Perhaps", "the same as"]), hide_index=True)
        st.button(f"Merge these {len(pairs)}", key="merge all", on_click=_merge, args=(request, dict(pairs)))
    merged = request.options.get("merge", {})
    for number, (old, new) in enumerate(merged.items()):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"{literal(old)} is merged into {literal(new)}", width="stretch")
            st.button("Undo", key=f"unmerge {number}", type="tertiary", on_click=_part, args=(request, old))


def _part(request: Request, spelling: str) -> None:
    submit(
        request.with_options(
            merge={old: new for old, new in request.options["merge"].items() if old != spelling}
        )
    )
