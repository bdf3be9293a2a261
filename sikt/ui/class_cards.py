"""The lists on the Class page."""

from collections.abc import Iterable

import pandas as pd
import streamlit as st

from sikt.classroom.room import Classroom
from sikt.ui import state
from sikt.ui.students import open_student
from sikt.ui.widgets import literal
from sikt.wording import classroom as words
from sikt.wording.answers import skill_name
from sikt.wording.numbers import count

FIRST, LISTED, NAMES_IN_A_GROUP = 3, 4, 12
SIGN_COLOURS = {"slipping": "orange", "quiet": "gray", "rushing": "violet", "improving": "blue"}


def who_needs_help(room: Classroom) -> None:
    needy = room.needing_help
    if needy.empty:
        st.info(words.nobody_in_need(room))
        return
    cards = st.grid(FIRST, min_column_width=220)
    for rank, row in enumerate(needy.head(FIRST).itertuples()):
        badges = [sign_badge(sign) for _, sign, _ in words.signs(room.habits.loc[[row.Index]])]
        card = cards.card(" ".join([literal(row.Index), *badges]))
        with card.container(height="stretch", vertical_alignment="distribute"):
            st.markdown(literal(words.need_reason(row, room.bands)))
            if st.button(
                "See why", key=f"why {rank}", icon=":material/arrow_forward:", icon_position="right"
            ):
                open_student(row.Index, row.k_id)
    if len(needy) > FIRST:
        _see_all(
            f"All {len(needy):,} who need help",
            "in need",
            ["Student", "Why"],
            ((row.Index, words.need_reason(row, room.bands)) for row in needy.itertuples()),
        )


def skills_to_reteach(room: Classroom) -> None:
    skills = room.to_reteach
    with st.card(
        "Skills to reteach", icon=":material/replay:", caption="A fifth of the class or more needs help."
    ):
        for name, skill in skills.head(LISTED).iterrows():
            st.markdown(f"**{literal(skill_name(name))}**  \n{words.reteach_reason(skill)}")
        if skills.empty:
            st.markdown("No skill stands out.")
        if len(skills) > LISTED:
            rows = ((name, words.reteach_reason(skill)) for name, skill in skills.iterrows())
            _see_all(f"See all {len(skills):,}", "reteach", ["Skill", "Why"], rows)


def suggested_groups(room: Classroom) -> None:
    groups = list(room.groups.items())
    with st.card(
        "Suggested groups", icon=":material/group_work:", caption="Students who share a weak skill."
    ):
        for skill, members in groups[:LISTED]:
            names = literal(words.some_of(members, NAMES_IN_A_GROUP))
            size = count(len(members), "student") if len(members) > 1 else "one to one"
            st.markdown(f"**{literal(skill_name(skill))}** :gray[· {size}]  \n{names}")
        if not groups:
            st.markdown("No groups are needed.")
        if len(groups) > LISTED or any(len(members) > NAMES_IN_A_GROUP for _, members in groups):
            rows = ((student, skill) for skill, members in groups for student in members)
            _see_all("See every group", "groups", ["Student", "Group"], rows)


def keep_an_eye_on(room: Classroom) -> None:
    signs = state.memo("signs", lambda: words.signs(room.habits))
    with st.card(
        "Keep an eye on", icon=":material/visibility:", caption="Changes in how students are working."
    ):
        for number, (student, sign, note) in enumerate(signs[:LISTED]):
            with st.container(gap=None):
                label = f"**{literal(student)}** {sign_badge(sign)}"
                if st.button(label, key=f"sign {number}", type="tertiary"):
                    open_student(student)
                st.markdown(note)
        if not signs:
            st.markdown("Nobody is clearly slipping, rushing or has gone quiet.")
        if room.habits["last_answer"].isna().all():
            st.caption("The log has no dates, so it cannot show who has gone quiet.")
        if len(signs) > LISTED:
            rows = ((student, words.SIGN_LABELS[sign], note) for student, sign, note in signs)
            _see_all(f"See all {len(signs):,}", "signs", ["Student", "Sign", "Why"], rows)


def sign_badge(sign: str) -> str:
    return f":{SIGN_COLOURS[sign]}-badge[{words.SIGN_LABELS[sign]}]"


def _see_all(label: str, key: str, columns: list[str], rows: Iterable[tuple[str, ...]]) -> None:
    """A button for the whole list. If its first column is students, a click opens one."""
    if not st.button(label, key=f"all {key}", type="tertiary", icon=":material/list:"):
        return
    table = pd.DataFrame(rows, columns=columns)

    @st.dialog(label, width="large")
    def show() -> None:
        if columns[0] != "Student":
            st.dataframe(table, hide_index=True)
            return
        st.caption("Click a student to open their page.")
        picked = st.dataframe(table, hide_index=True, on_select="rerun", selection_mode="single-cell")
        for row, _ in picked["selection"]["cells"]:
            open_student(table["Student"][row])

    show()
