"""The whole dashboard in Chromium, from an upload to the last page."""

import io
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from benchmarks import driving
from benchmarks.driving import HOST, drawn, press, visit
from sikt.paths import APP, SAMPLES
from tests.awkward import ODD_NAMES

# Pupils with stories get names like markup, so that those appear in the cards and the sentences.
STORIES = ["Ben Carter", "Finn O'Brien", "Maya Cohen", "Leo Rossi", "Grace Kim", "Dev Patel"]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        path = driving.chromium_path(playwright)
        if not path.exists():
            missing = "Chromium is not installed: run `playwright install chromium`."
            pytest.fail(missing) if os.environ.get("CI") else pytest.skip(missing)
        yield driving.new_page(playwright.chromium.launch(executable_path=path))


@pytest.fixture
def server(page, tmp_path):
    watched = [str(Path(__file__).with_name("watched_server.py")), "run", str(APP)]
    with driving.serving(tmp_path, "--server.disconnectedSessionTTL=3", launch=watched) as running:
        yield running


def download(page, button):
    with page.expect_download() as pending:
        button.click()
    return pending.value.path().read_text("utf-8-sig")


def saved_by(page, label):
    return download(page, page.get_by_role("button", name=label))


def shown(page):
    return page.get_by_test_id("stMain").inner_text().replace("\u2060", "")


def follow_the_teachers_path(page):
    names = page.locator(".grid tbody th").all_text_contents()
    assert len(names) == 30 and set(ODD_NAMES) <= set(names)
    assert all(name in shown(page) for name in ODD_NAMES[:4])
    forecasts = pd.read_csv(io.StringIO(saved_by(page, "Spreadsheet")))
    assert len(forecasts) == 30 * 8 and "'=1+2" in set(forecasts["stu_id"])

    press(page, "See why", "Student", "the estimate by")
    assert f"{names[0]}'s chance on" in shown(page)
    page.locator(".st-key-image_format").get_by_text("SVG").click()
    press(page, "✓ Right", "Student", "The next answers are ✓")
    page.locator(".st-key-why").hover()
    assert download(page, page.locator(".st-key-why .modebar-btn").first).startswith("<svg")

    for name in ODD_NAMES[4:]:
        visit(page, "Class")
        skill = page.locator(".grid thead th").nth(3).text_content()
        page.locator(".grid tbody tr").filter(has_text=name).locator("td").nth(2).click()
        drawn(page, "Student")
        assert f"{name}'s chance on {skill} is" in shown(page)
    assert "Amara" not in saved_by(page, "Student report")


def see_every_page_with_names_hidden(page):
    visit(page, "Class")
    driving.hide_names(page)
    for label in ("Class report", "Spreadsheet"):
        text = saved_by(page, label)
        assert "Student 01" in text and "Amara" not in text
    for title in driving.TITLES:
        visit(page, title)
        assert "percent-correct here" in shown(page)
        assert not re.search(r"Amara|Okafor|2\*x|marks\.csv", page.content())


def test_upload_teach_research_and_leave_without_contacting_another_host(page, server, tmp_path):
    asked = []
    for event in ("request", "websocket", "framenavigated"):
        page.on(event, lambda source: asked.append(source.url))
    file = tmp_path / "marks.csv"
    renamed = dict(zip(STORIES, ODD_NAMES, strict=True))
    pd.read_csv(SAMPLES / "class.csv").replace({"stu_id": renamed}).to_csv(file, index=False)

    page.goto(server.address)
    driving.upload(page, file)
    follow_the_teachers_path(page)
    see_every_page_with_names_hidden(page)
    visit(page, "What matters")
    driving.point_at_a_case(page)
    driving.open_the_case(page)
    assert page.locator(".st-key-force_plot").is_visible()
    visit(page, "Ablation")
    driving.toggle_a_group(page)

    printed = server.output.read_text()
    assert {urlsplit(url).hostname for url in asked if not url.startswith(("data:", "blob:"))} == {HOST}
    assert set(re.findall(r"CONTACTED (\S+)", printed)) <= {HOST, "localhost"}
    assert not re.search("Amara|bold<|Traceback", " ".join(asked) + printed)

    server.output.write_text("")
    page.close()
    server.wait_for("FREED marks.csv")
