"""The Train page: fitting a model to the log, and bringing a saved one."""

from typing import Any

import pandas as pd
import streamlit as st

from sikt.charts.experiments import training_chart
from sikt.errors import SiktError
from sikt.logs import Log
from sikt.loop import Epoch
from sikt.model import checkpoint, load_model
from sikt.training import EPOCHS, Trained, train
from sikt.ui import state
from sikt.ui.downloads import download_file, download_table
from sikt.ui.research.notebook import kept, notebook
from sikt.ui.research.scores import show_comparison
from sikt.ui.shell import MODEL_LABELS, require_scored
from sikt.ui.widgets import literal, show_chart
from sikt.wording.numbers import count
from sikt.wording.research import training_verdict

METHODS = {"Fine-tune": True, "From scratch": False}


def train_tab() -> None:
    log, book = require_scored().log, notebook()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = st.selectbox("Method", METHODS, width=150, **kept("method"))
        options = {
            "fine_tune": METHODS[method],
            "start": st.selectbox(
                "Network",
                state.SHIPPED_MODELS,
                format_func=MODEL_LABELS.__getitem__,
                width=150,
                **kept("start"),
            ),
            "epochs": st.number_input("Epochs at most", 1, 200, EPOCHS, width=130, **kept("epochs")),
            "seed": st.number_input("Seed", 0, 2**31 - 1, width=130, **kept("training seed")),
        }
        go = st.button("Train", type="primary", icon=":material/play_arrow:", key="train")
    st.caption(
        "Students are split 70, 10 and 20% into training, validation and test, unless your log has a `split` "
        "column. Training stops when validation stops improving, or at your next click."
    )
    if go:
        # Hide names may drop the `split` column, and must not change who is held out.
        book.trained, book.training_options = _train_live(state.visit().log or log, options), options
    if book.trained:
        _show_trained(book.trained, book.training_options)


def _train_live(log: Log, options: dict[str, Any]) -> Trained:
    bar, chart = st.progress(0.0, "Preparing the examples"), st.empty()
    epochs: list[Epoch] = []

    def draw(epoch: Epoch) -> None:
        epochs.append(epoch)
        bar.progress(epoch.epoch / options["epochs"], f"Epoch {epoch.epoch} of at most {options['epochs']}")
        with chart:
            show_chart(training_chart(pd.DataFrame(epochs), options["epochs"]), f"epoch_{epoch.epoch}")

    try:
        return train(log, on_epoch=draw, **options)
    finally:
        bar.empty()
        chart.empty()


def _show_trained(trained: Trained, options: dict[str, Any]) -> None:
    model, curve, comparison = trained
    in_use = state.current_model() is model
    with st.card("On students it has not seen"):
        st.markdown(f"**{training_verdict(comparison)}**")
        show_comparison(comparison)
        with st.container(horizontal=True):
            st.button(
                "In use on every page" if in_use else "Use it on every page",
                type="primary",
                on_click=state.set_own_model,
                args=(model,),
                disabled=in_use,
                key="use_trained",
            )
            download_file(model.to_bytes, checkpoint.FILE_NAME, "Download the model")
            download_table(comparison, "held_out_scores", "Download the scores", model=model.name, **options)
        st.caption("The model file holds weights and counts: no names, questions or answers.")
    with st.card("Learning curve", caption=f"The weights of epoch {model.info['best_epoch']} were kept."):
        show_chart(training_chart(curve, len(curve) - 1), "learning_curve")
        download_table(curve, "learning_curve", model=model.name, **options)


def upload_tab() -> None:
    # A new key empties the box once its file is taken, and when names are hidden.
    taken, visit = st.session_state.setdefault("models taken", 0), state.visit()
    file = st.file_uploader(
        f"A `{checkpoint.FILE_NAME}` from this page or from `sikt train`",
        key=f"model file {taken} {visit.hide_names}",
        max_upload_size=checkpoint.LARGEST // 10**6,
    )
    if file:
        try:
            model = load_model(file.getvalue())
        except SiktError as error:
            st.error(literal(error), icon=":material/error:")
        else:
            state.set_own_model(model)
            st.session_state["models taken"] += 1
            st.rerun()
    if own := visit.own_model:
        where = "in use on every page" if state.current_model() is own else "in the sidebar's Model list"
        st.success(f"Your own model, with {count(own.parameters, 'parameter')}, is {where}.")
        st.json(own.info, expanded=1)
