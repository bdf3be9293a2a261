"""Time the dashboard in Chromium, from each action until its result is drawn."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks import driving
from benchmarks.inputs import answers
from benchmarks.tables import show

SIZES = {"10,000 answers": (10_000, 30, 10), "1 million answers": (1_000_000, 2000, 500)}

Step = tuple[str | None, Callable[[], object]]


def dashboard() -> None:
    """A cold start, then the same tour at each size on the warm server."""
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=driving.chromium_path(playwright))
        page, start = driving.new_page(browser), time.perf_counter()
        with driving.serving(Path(scratch)) as server:
            process = psutil.Process(server.pid)
            page.goto(server.address)
            driving.press(page, "Open the sample class", "Class")
            cold = {"seconds": time.perf_counter() - start, "server CPU": _cpu(process)}
            show("Cold start", pd.DataFrame([cold], pd.Index(["to the sample on screen"], name="work")), 2)
            # The first visit to each page imports its code, and the browser fetches the chart library.
            for title in driving.TITLES:
                driving.visit(page, title)
            columns: dict[str, pd.Series] = {}
            for name, size in SIZES.items():
                file = Path(scratch) / "answers.csv"
                answers(*size).to_csv(file, index=False)
                driving.visit(page, "Data")
                times = _timed(_tour(page, file), process)
                columns |= {f"{name}: {kind}": times[kind] for kind in times}
            show("The dashboard in Chromium, warm server", pd.DataFrame(columns).rename_axis("work"), 2)


def _tour(page: Page, file: Path) -> Iterator[Step]:
    """The steps in order. Those without a name only lead to the next."""
    yield "upload to a drawn Class page", partial(driving.upload, page, file)
    yield "open a student", partial(driving.press, page, "See why", "Student")
    yield "what if", partial(driving.press, page, "✓ Right", "Student", "The next answers are ✓")
    for title in [*driving.TITLES[3:], "Data"]:
        yield f"page: {title}", partial(driving.visit, page, title)
    yield "page: What matters, again", partial(driving.visit, page, "What matters")
    yield None, partial(driving.point_at_a_case, page)
    yield "open a case", partial(driving.open_the_case, page)
    yield None, partial(driving.visit, page, "Ablation")
    yield "toggle a group", partial(driving.toggle_a_group, page)
    yield None, page.locator(".st-key-use_question label").first.click
    yield "page: Class", partial(driving.visit, page, "Class")
    yield "Hide names", partial(driving.hide_names, page)
    yield None, page.locator(".st-key-hide_names label").first.click


def _timed(steps: Iterator[Step], server: psutil.Process) -> pd.DataFrame:
    rows = {}
    for name, act in steps:
        time.sleep(0.5)
        start, cpu = time.perf_counter(), _cpu(server)
        act()
        if name:
            rows[name] = {"seconds": time.perf_counter() - start, "server CPU": _cpu(server) - cpu}
    return pd.DataFrame(rows).T


def _cpu(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))
