"""Open a page of the dashboard in AppTest."""

from pathlib import Path

from streamlit import config
from streamlit.testing.v1 import AppTest

from sikt.paths import ROOT
from sikt.ui.state import Visit


def open_page(name, log=None, **state):
    """Run pages/`name`.py for a new visitor who has loaded `log`; `state` sets other fields of the Visit."""
    config.set_option("client.showErrorDetails", "full")
    app = AppTest.from_file(Path(__file__).with_name("entry.py"), default_timeout=120).run()
    app.session_state["visit"] = Visit(log=log, **state)
    return switch(app, name)


def switch(app, name):
    """Go to another page as the same visitor."""
    return app.switch_page(str(ROOT / "pages" / f"{name}.py")).run()


def problems(app):
    """The exceptions and error messages on the page."""
    return [(item.message, item.stack_trace) for item in app.exception] + [item.value for item in app.error]


def press(app, label):
    """Click the first button with this label."""
    return next(button for button in app.button if button.label == label).click().run()


def everything_sent(app):
    """All that the page sends to the browser, as text: labels, options, charts and tables."""
    messages = [node.proto.SerializeToString() for node in app if getattr(node, "proto", None) is not None]
    return b"\n".join(messages).decode(errors="replace")
