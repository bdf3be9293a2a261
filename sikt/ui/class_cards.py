"""The lists on the Class page."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from sikt.classroom.room import Classroom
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
        card = cards.card(literal(row.Index))
        for _, sign, _ in words.signs(room.habits.loc[[row.Index]])[:1]:
            card.header_extras.markdown(sign_badge(sign), width="content")
        with card.container(height="stretch", vertical_alignment="distribute"):
            st.markdown(literal(words.need_reason(row, room.bands)))
            if st.button(
                "See why", key=f"why {rank}", icon=":material/arrow_forward:", icon_position="right"
            ):
                open_student(row.Index, row.k_id)
    if len(needy) > FIRST:
        more = st.expander(
            f"All {len(needy):,} who need help", key="all_in_need", on_change="rerun", type="compact"
        )
        if more.open:
            with more:
                _students(
                    [(row.Index, words.need_reason(row, room.bands)) for row in needy.itertuples()],
                    ["Why"],
                    "in_need",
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
        _rest([(name, words.reteach_reason(skill)) for name, skill in skills.iterrows()], ["Skill", "Why"])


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
        cut = any(len(members) > NAMES_IN_A_GROUP for _, members in groups)
        _rest([(skill, ", ".join(members)) for skill, members in groups], ["Skill", "Students"], cut)


def keep_an_eye_on(room: Classroom) -> None:
    signs = words.signs(room.habits)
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
            with st.popover(f"See all {len(signs):,}", type="tertiary"), st.container(width=700):
                rows = [(student, words.SIGN_LABELS[sign], note) for student, sign, note in signs]
                _students(rows, ["Sign", "Why"], "signs")


def sign_badge(sign: str) -> str:
    return f":{SIGN_COLOURS[sign]}-badge[{words.SIGN_LABELS[sign]}]"


def _rest(rows: Sequence[tuple[str, str]], columns: list[str], cut: bool = False) -> None:
    if cut or len(rows) > LISTED:
        with st.popover(f"See all {len(rows):,}", type="tertiary"):
            st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True, width=700)


def _students(rows: Sequence[tuple[str, ...]], columns: list[str], key: str) -> None:
    """A table of students that opens the one clicked."""
    table = pd.DataFrame(rows, columns=["Student", *columns])
    picked = st.dataframe(table, hide_index=True, key=key, on_select="rerun", selection_mode="single-cell")
    for row, _ in picked["selection"]["cells"]:
        open_student(rows[row][0])
