"""The guessed columns, units and result coding of a file, to check and change."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from sikt.logs.formats import ANSWERS, GRADEBOOK
from sikt.logs.options import ROLES, SECONDS_PER, UNIT_NAMES, Options
from sikt.logs.summary import FileSummary
from sikt.ui.data.reading import Request, desk, submit
from sikt.ui.widgets import literal

_LAYOUTS = {"answers": "A row for each answer", "gradebook": "A row for each student"}
_DATE_ORDERS = {True: "Day first (31/01)", False: "Month first (01/31)"}


def show_mapping(request: Request, files: Sequence[FileSummary]) -> None:
    if not request.names:
        st.caption("These answers were not uploaded here, so there are no columns to choose.")
        return
    by_name = {file.name: file for file in files}
    name = st.selectbox("File", by_name, key="mapped file") if len(files) > 1 else files[0].name
    st.markdown(f"Read as **{literal(by_name[name].format)}**. Change anything that is wrong.")
    show_mapping_form(request, files, by_name[name], "loaded")


def show_mapping_form(request: Request, files: Sequence[FileSummary], file: FileSummary, key: str) -> None:
    """Only what the user changes becomes an option; the rest goes on being worked out."""
    options = Options(**request.options).for_file(file.name)
    with st.form(f"{key} {desk().edition} {files.index(file)}", border=False):
        roles = _roles(file)
        settings = _settings(file, options, expanded=key == "loaded")
        alike = [other.name for other in files if other.columns == file.columns]
        for_all = len(alike) > 1 and st.checkbox(
            f"Use for all {len(alike)} files with these columns", value=True
        )
        if st.form_submit_button("Read again", type="primary"):
            changes = {name: value for name, value in settings.items() if value != getattr(options, name)}
            changed = {role: column for role, column in roles.items() if column != file.mapping[role]}
            changes["columns"] = {} if "layout" in changes else {**options.columns, **changed}
            if changes.get("questions") == file.guesses.get("questions") or "layout" in changes:
                changes["questions"] = () if "layout" in changes else options.questions
            submit(request.with_file_options(alike if for_all else [file.name], changes))
            st.rerun()


def _roles(file: FileSummary) -> dict[str, str | None]:
    grid = st.columns(4)
    return {
        role: grid[number % 4].selectbox(
            ROLES[role].capitalize(),
            [None, *file.columns],
            index=file.columns.index(column) + 1 if column in file.columns else 0,
            format_func=lambda name: "(none)" if name is None else name,
        )
        for number, (role, column) in enumerate((r, file.mapping[r]) for r in ROLES if r in file.mapping)
    }


def _choice(label: str, labels: Mapping[Any, str], chosen: Any, guess: Any = None) -> Any:
    """A choice whose first entry leaves it to SIKT, and says what SIKT made of it."""
    shown = {None: f"As found: {labels[guess].lower()}" if guess in labels else "Work it out", **labels}
    return st.selectbox(label, shown, index=list(shown).index(chosen), format_func=shown.__getitem__)


def _settings(file: FileSummary, options: Options, expanded: bool) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    is_book, is_general = (
        file.format == GRADEBOOK.name,
        file.format in (ANSWERS.name, GRADEBOOK.name, "six-field log"),
    )
    if is_book:
        chosen = [name for name in file.guesses.get("questions", ()) if name in file.columns]
        settings["questions"] = st.multiselect("Columns that are questions", file.columns, chosen)
    more = st.expander("Marks, units and dates", expanded=expanded)
    results, times, layout = more.columns(3, gap="medium")
    with results:
        share = st.number_input(
            "Right from (% of full marks)", 1, 100, round(100 * options.threshold), step=10
        )
        settings["threshold"] = share / 100
        if is_general:
            settings["max_points"] = st.number_input(
                "Full marks", 0.01, value=options.max_points, step=1.0, placeholder="Work it out"
            )
            right = st.text_input(
                "Values that mean right",
                ", ".join(options.right),
                placeholder="Work it out",
                help="Separate them with commas. All other values are then wrong.",
            )
            settings["right"] = tuple(value.strip() for value in right.split(",") if value.strip())
        if is_book:
            settings["blank_is_wrong"] = st.checkbox(
                "An empty cell is a wrong answer", options.blank_is_wrong
            )
    with times:
        if "use_time" in file.mapping:
            units = {unit: UNIT_NAMES[unit].capitalize() for unit in SECONDS_PER}
            settings["duration_unit"] = _choice(
                "Durations are in", units, options.duration_unit, file.guesses.get("duration_unit")
            )
        if "time_unit" in file.guesses or options.time_unit:
            units = {unit: name.capitalize() for unit, name in UNIT_NAMES.items()}
            settings["time_unit"] = _choice(
                "Times count", units, options.time_unit, file.guesses.get("time_unit")
            )
        settings["day_first"] = _choice(
            "Dates", _DATE_ORDERS, options.day_first, file.guesses.get("day_first")
        )
        zone = st.text_input(
            "Time zone",
            options.time_zone or "",
            placeholder="As written",
            help="For times that name none, such as Europe/London. They are then moved to UTC.",
        )
        settings["time_zone"] = zone.strip() or None
    with layout:
        if is_general:
            settings["layout"] = _choice(
                "Layout", _LAYOUTS, options.layout, "gradebook" if is_book else "answers"
            )
        if is_general and not is_book:
            between = st.text_input(
                "Between several skills", options.skill_separator or "", placeholder="Work it out"
            )
            settings["skill_separator"] = between or None
        settings["decimal"] = _choice(
            "Decimal mark", {".": "Point (1.5)", ",": "Comma (1,5)"}, options.decimal
        )
        if len(file.sheets) > 1:
            settings["sheet"] = _choice("Sheet", {sheet: sheet for sheet in file.sheets}, options.sheet)
        elif not file.sheets:
            encoding = st.text_input(
                "Text encoding",
                options.encoding or "",
                placeholder="Work it out",
                help="If accents look wrong, try cp1252 or mac_roman.",
            )
            settings["encoding"] = encoding.strip() or None
    return settings
