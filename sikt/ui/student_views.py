"""The three tabs of the Student page."""

from typing import Any

import pandas as pd
import streamlit as st

from sikt.charts.attribution import force_plot
from sikt.charts.teaching import progress_chart, skills_chart
from sikt.classroom.progress import progress, surprises
from sikt.classroom.room import Classroom
from sikt.classroom.tallies import positions_of
from sikt.explanations import Attribution, attribute
from sikt.forecasts import Difficulty, what_if
from sikt.ui import state
from sikt.ui.answers import show_answers
from sikt.ui.widgets import literal, show_chart
from sikt.wording.answers import skill_name
from sikt.wording.classroom import skill_standing
from sikt.wording.numbers import count, percent, points
from sikt.wording.reasons import answer_sentences, forecast_sentences

MOST_PILLS, MOST_BARS, MOST_IMAGINED = 12, 15, 10
DIFFICULTIES: tuple[Difficulty, ...] = ("easier", "typical", "harder")
SURPRISING, ALL = "Surprising", "All"


def skills_tab(room: Classroom, student: str) -> None:
    skills = room.skills_of(student)
    skill = _pick_skill(skills)
    with st.card(f"Why this chance on {literal(skill_name(skill))}?"):
        why = state.memo(
            ("why", student, skill, room.at),
            lambda: room.why(student, skill),
        )
        positions = positions_of(room.log, student, skill)
        _explanation(forecast_sentences(why, student, skill), why)
        if len(positions) < room.bands.evidence:
            st.caption(f"With {count(len(positions), 'answer')} on this skill, take this as a rough guess.")
        if len(positions):
            with st.expander(f"The {count(len(positions), 'answer')} behind it", type="compact"):
                show_answers(room.scored, positions[::-1])
    _what_if(room, student, skill, float(why.p[0]))
    with st.grid(2, min_column_width=340):
        shown = f"The {MOST_BARS} weakest of {len(skills):,} skills." if len(skills) > MOST_BARS else None
        with st.card("Skills against the class", caption=shown):
            show_chart(skills_chart(skills.head(MOST_BARS)), "skills")
        _practise_next(room, student)


def progress_tab(room: Classroom, student: str) -> None:
    practised = sorted(room.cells([student]).loc[lambda cells: cells["n_answers"] > 0, "k_id"])
    skill = st.selectbox("Skill", practised, index=None, placeholder="All skills", width=320)
    curve = progress(room.answers_of(student, skill), room.class_rate)
    show_chart(progress_chart(curve, student), "progress")
    st.caption(
        f"Each point is the share right in up to {count(curve['n_answers'].max(), 'answer')} before it."
    )


def answers_tab(room: Classroom, student: str) -> None:
    answers = room.answers_of(student)
    unexpected = surprises(answers)
    counts = {SURPRISING: len(unexpected), ALL: len(answers)}
    which = st.segmented_control(
        "Answers to list",
        [SURPRISING, ALL] if len(unexpected) else [ALL],
        format_func=lambda name: f"{name} ({counts[name]:,})",
        default=SURPRISING if len(unexpected) else ALL,
        required=True,
        label_visibility="collapsed",
    )
    st.caption("Surprising answers are unlikely slips and unlikely successes. Tick any answer to see why.")
    positions = unexpected.index if which == SURPRISING else answers.index[::-1]
    picked = show_answers(
        room.scored,
        positions,
        height=min(250, 38 + 35 * len(positions)),
        on_select="rerun",
        selection_mode="single-row-required",
    )
    position = int(positions[(picked["selection"]["rows"] or [0])[0]])
    answer = answers.loc[position]
    with st.card(literal(answer["q_id"])):
        why = state.memo(("why", position), lambda: attribute(room.scored, [position], exact=True))
        _explanation(answer_sentences(why, student, bool(answer["is_right"])), why)
        earlier = answers[answers.index < position]
        same_skill = earlier[earlier["k_id"] == answer["k_id"]]
        for label, rows in (("on this skill", same_skill), ("overall", earlier)):
            if len(rows):
                with st.expander(f"{count(len(rows), 'earlier answer')} {label}", type="compact"):
                    show_answers(room.scored, rows.index[::-1])


def _pick_skill(skills: pd.DataFrame) -> str:
    """The skill asked for from the Class page, else the one last chosen, else the weakest."""
    labels = {row.k_id: f"{skill_name(row.k_id)} · {percent(row.p_correct)}" for row in skills.itertuples()}
    visit = state.visit()
    # Streamlit remembers a choice by its label, and these labels change with the student and the model.
    key = f"skill {hash(tuple(labels.values()))}"
    skill = str(visit.skill if visit.skill in labels else next(iter(labels)))
    st.session_state[key] = skill

    def remember() -> None:
        visit.skill = st.session_state[key]

    options: dict[str, Any] = {"key": key, "on_change": remember, "label_visibility": "collapsed"}
    if len(labels) <= MOST_PILLS and max(map(len, labels.values())) < 60:
        st.pills("Skill", labels, format_func=lambda name: literal(labels[name]), required=True, **options)
    else:
        st.selectbox("Skill", labels, format_func=labels.__getitem__, **options)
    return skill


def _explanation(sentences: list[str], why: Attribution) -> None:
    opening, *reasons = map(literal, sentences)
    st.markdown("\n- ".join([f"**{opening}**", *reasons]))
    show_chart(force_plot(why, paper_names=False), "why")
    st.caption("Blue pushes the estimate up and orange pushes it down. These are signs, not causes.")


def _what_if(room: Classroom, student: str, skill: str, now: float) -> None:
    imagined: list[int] = state.memo(("imagined", student, skill), list)
    card = st.card("What if…", caption="Imagine more answers on this skill. Nothing is saved.")
    with card.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        with st.container(width="content", gap="xsmall"):
            marks = " ".join(":blue-badge[✓]" if right else ":orange-badge[✗]" for right in imagined)
            st.markdown(f":small[The next answers are] {marks or ':small[…]'}")
            with st.container(horizontal=True, width="content"):
                full = len(imagined) >= MOST_IMAGINED
                st.button("✓ Right", on_click=imagined.append, args=(1,), disabled=full)
                st.button("✗ Wrong", on_click=imagined.append, args=(0,), disabled=full)
                st.button("Clear", on_click=imagined.clear, type="tertiary", disabled=not imagined)
        difficulty = st.segmented_control(
            "The question after that is", DIFFICULTIES, default="typical", required=True, key="difficulty"
        )
        chance = now
        if imagined or difficulty != "typical":
            chance = what_if(room.scored, student, skill, tuple(imagined), difficulty, at=room.at)
        change = round(chance, 2) - round(now, 2)
        st.metric(
            "Chance of getting it right",
            percent(chance),
            points(change, 0).replace("−", "-") if abs(change) > 0.005 else None,
            delta_color="off",
            delta_description=f"from {percent(now)}" if abs(change) > 0.005 else None,
            width="content",
        )


def _practise_next(room: Classroom, student: str) -> None:
    skills = room.practise_next(student)
    with st.card("Practise next", caption="The weakest skills, with missed questions to try again."):
        for skill in skills.itertuples():
            retry = "".join(f"\n- {literal(question)}" for question in skill.retry)
            st.markdown(f"**{literal(skill_name(skill.k_id))}**  \n:small[{skill_standing(skill)}]{retry}")
        if skills.empty:
            st.markdown(
                f"Every skill practised is at {percent(room.bands.high)} or more. Ready for something new."
            )
