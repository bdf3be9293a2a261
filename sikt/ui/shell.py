"""What surrounds every page: the login, the switches, the verdict, errors and the empty state."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

import streamlit as st

from sikt.errors import SiktError
from sikt.paths import ROOT, SAMPLES
from sikt.ui import state
from sikt.ui.login import require_login
from sikt.ui.widgets import IMAGE_FORMAT, literal
from sikt.wording.numbers import count

if TYPE_CHECKING:
    from streamlit.navigation.page import StreamlitPage

    from sikt.evaluation import Evaluation
    from sikt.model import Scored

MODEL_LABELS = {"default": "Default", "paper": "The paper's", state.OWN_MODEL: "Your own"}
_SQUARES = "".join(
    f'<rect x="{x}" y="{y}" width="12" height="12" rx="3" fill="{colour}"/>'
    for x, y, colour in ((0, 0, "#2f83c9"), (14, 0, "#2f83c9"), (0, 14, "#2f83c9"), (14, 14, "#e07b1a"))
)
ICON = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 26 26">{_SQUARES}</svg>'
LOGO = (
    f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 -3 104 32" width="104" height="32">{_SQUARES}'
    '<text x="34" y="21" fill="#2f83c9" style="font: bold 22px sans-serif">SIKT</text></svg>'
)


class PageError(RuntimeError):
    """An unexpected error without its message, which might quote a student's name."""


def run_page(page: StreamlitPage) -> None:
    """Run one page inside the frame that all pages share."""
    st.set_page_config(f"{page.title} · SIKT")
    require_login()
    try:
        _sidebar()
        _top_bar()
        page.run()
    except SiktError as error:
        st.error(literal(error), icon=":material/error:")
    except Exception as error:
        if st.get_option("client.showErrorDetails") == "full":
            raise
        raise PageError(type(error).__name__).with_traceback(error.__traceback__) from None


def go_to(page: str) -> NoReturn:
    """Open another page, named by its file in pages/."""
    st.switch_page(ROOT / "pages" / f"{page}.py")


def load_sample() -> None:
    from sikt.logs import read_log

    state.set_log(read_log(SAMPLES / "class.csv"), "Sample class (simulated)")


def require_scored() -> Scored:
    """The scored log. Without one, offer the sample and end the page here."""
    scored = state.current_scored()
    if scored is None:
        _offer_data()
    return scored


def _offer_data() -> NoReturn:
    with st.container(border=True, horizontal_alignment="center"):
        st.subheader("No answers loaded yet", anchor=False, text_alignment="center")
        st.markdown("Look around with a simulated class, or bring your own file.", text_alignment="center")
        with st.container(horizontal=True, horizontal_alignment="center"):
            st.button("Open the sample class", type="primary", on_click=load_sample, key="open_sample")
            if st.button("Upload a file"):
                go_to("data")
    st.stop()


def current_evaluation(scored: Scored) -> Evaluation:
    """The comparison with simple baselines behind the verdict, computed once."""
    from sikt.evaluation import evaluate

    visit = state.visit()
    if visit.evaluation is None:
        visit.evaluation = evaluate(scored)
    return visit.evaluation


def _sidebar() -> None:
    st.logo(LOGO, size="large")
    visit = state.visit()
    choices = [*state.SHIPPED_MODELS, *([state.OWN_MODEL] if visit.own_model else [])]
    st.session_state["model"] = visit.model_choice
    st.sidebar.selectbox(
        "Model",
        choices,
        format_func=MODEL_LABELS.__getitem__,
        key="model",
        on_change=lambda: state.choose_model(st.session_state["model"]),
        help="The default is the more accurate. A model that you train or upload is added here.",
    )
    st.sidebar.segmented_control(
        "Save charts as",
        ["PNG", "SVG"],
        default="PNG",
        required=True,
        key=IMAGE_FORMAT,
        help="Point at any chart and press its camera button.",
    )


def _top_bar() -> None:
    visit = state.visit()
    bar = st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="right")
    about = bar.container(horizontal=True, vertical_alignment="center")
    st.session_state["hide_names"] = visit.hide_names
    bar.toggle(
        "Hide names",
        key="hide_names",
        on_change=lambda: state.set_hide_names(st.session_state["hide_names"]),
        help="For projecting: every page, chart and download shows numbers in place of names.",
    )
    with about:
        scored = state.current_scored()
        if scored is None:
            return
        title = "" if visit.hide_names or not visit.title else f"{literal(visit.title)} · "
        st.caption(f"{title}{count(len(scored.log), 'answer')}", width="content")
        verdict = current_evaluation(scored).verdict
        trusted = verdict.level in ("better", "level")
        icon = ":material/verified:" if trusted else ":material/warning:"
        st.badge(verdict.brief, icon=icon, color="blue" if trusted else "orange", help=verdict.sentence)
