"""What a visitor has chosen and run on the research pages. It lasts as long as their log does."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import streamlit as st

from sikt.ui import state

if TYPE_CHECKING:
    import pandas as pd

    from sikt.model import Model
    from sikt.training import Trained


@dataclass
class Notebook:
    """Unlike `state.memo`, it outlasts a change of model or of Hide names, so it holds no names."""

    token: str = field(default_factory=lambda: uuid.uuid4().hex[:8])
    cases: dict[str, int] = field(default_factory=dict)
    removed: frozenset[str] = frozenset()
    whole_log: bool = False
    retrained: WeakKeyDictionary[Model, dict[Hashable, pd.DataFrame]] = field(
        default_factory=WeakKeyDictionary
    )
    trained: Trained | None = None
    training_options: dict[str, Any] = field(default_factory=dict)


def notebook() -> Notebook:
    """The notebook of the log that is loaded."""
    books = st.session_state.setdefault("notebooks", WeakKeyDictionary())
    return books.setdefault(state.visit().log, Notebook())


def kept(name: str, private: bool = False) -> dict[str, Any]:
    """Options for a widget that keeps its value from page to page, and starts afresh with another log.

    A `private` one may hold names, and also starts afresh when they are hidden.
    """
    hidden = " hidden" * (private and state.visit().hide_names)
    return {"key": f"{name} {notebook().token}{hidden}", "persist_state": "session"}


def bound(key: str, value: Any, store: Callable[[Any], object]) -> dict[str, Any]:
    """Options for a widget that shows `value` and hands a new one to `store`."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: store(st.session_state[key])}


def lazy_tabs(key: str, views: Mapping[str, Callable[..., None]], *args: Any) -> None:
    """Tabs of which only the open one is worked out. It is still open on coming back to the page."""
    opened = st.session_state.setdefault("open tabs", {})
    if key not in st.session_state and key in opened:
        st.session_state[key] = opened[key]
    for tab, name in zip(st.tabs(list(views), key=key, on_change="rerun"), views, strict=True):
        if tab.open:
            opened[key] = name
            with tab:
                views[name](*args)
