"""The whole dashboard in Chromium, from an upload to the last page."""

import io
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from app import SECTIONS
from sikt.paths import APP, SAMPLES
from tests.awkward import ODD_NAMES

HOST = "127.0.0.1"
PATIENCE = 120_000
# The sample's weakest pupils get names like markup, so that those appear in the cards and the sentences.
RENAMED = dict(
    zip(
        ["Ben Carter", "Finn O'Brien", "Maya Cohen", "Leo Rossi", "Grace Kim", "Dev Patel"],
        ODD_NAMES,
        strict=True,
    )
)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(path).exists():
            missing = "Chromium is not installed: run `playwright install chromium`."
            pytest.fail(missing) if os.environ.get("CI") else pytest.skip(missing)
        expect.set_options(timeout=PATIENCE)
        yield playwright.chromium.launch(executable_path=path)


def wait_for(output, text):
    deadline = time.monotonic() + PATIENCE / 1000
    while text not in output.read_text():
        assert time.monotonic() < deadline, output.read_text()
        time.sleep(0.1)


@pytest.fixture
def server(browser, tmp_path):
    """The dashboard's address, and the file that its output goes to."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    output = tmp_path / "server.log"
    command = [sys.executable, Path(__file__).with_name("watched_server.py"), "run", APP]
    with output.open("a") as sink:
        process = subprocess.Popen(
            [
                *command,
                f"--server.port={port}",
                "--server.headless=true",
                "--server.disconnectedSessionTTL=3",
            ],
            stdout=sink,
            stderr=sink,
            cwd=tmp_path,
        )
    try:
        wait_for(output, f":{port}")
        yield f"http://{HOST}:{port}", output
    finally:
        process.kill()
        process.wait()


def settle(page):
    """Wait for the page's run to end, and check that it ended well."""
    expect(page.locator('[data-test-script-state="notRunning"]')).to_be_attached()
    expect(page.locator('[data-stale="true"]')).to_have_count(0)
    assert page.locator('[data-testid="stException"], [data-testid="stAlertContentError"]').count() == 0


def visit(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(re.compile(title, re.IGNORECASE))
    expect(page.get_by_text("percent-correct here").first).to_be_visible()
    settle(page)


def download(page, button):
    with page.expect_download() as pending:
        button.click()
    return pending.value.path().read_text("utf-8-sig")


def shown(page):
    return page.get_by_test_id("stMain").inner_text().replace("\u2060", "")


def upload(page):
    frame = pd.read_csv(SAMPLES / "class.csv").replace({"stu_id": RENAMED})
    file = {"name": "marks.csv", "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("heading", name="For the next lesson")).to_be_visible()
    settle(page)


def follow_the_teachers_path(page):
    names = page.locator(".grid tbody th")
    expect(names).to_have_count(30)
    assert set(ODD_NAMES) <= set(names.all_text_contents())
    neediest = names.first.text_content()
    assert all(name in shown(page) for name in ODD_NAMES[:4])
    forecasts = pd.read_csv(io.StringIO(download(page, page.get_by_role("button", name="Spreadsheet"))))
    assert len(forecasts) == 30 * 8 and "'=1+2" in set(forecasts["stu_id"])

    page.get_by_role("button", name="See why").first.click()
    expect(page.get_by_text("the estimate by").first).to_be_visible()
    assert f"{neediest}'s chance on" in shown(page)
    page.get_by_role("button", name="✓ Right").click()
    expect(page.get_by_test_id("stMetricDelta")).to_be_visible()
    page.locator(".st-key-image_format").get_by_text("SVG").click()
    settle(page)
    page.locator(".st-key-why").hover()
    assert download(page, page.locator(".st-key-why .modebar-btn").first).startswith("<svg")

    for name in ODD_NAMES[4:]:
        visit(page, "Class")
        skill = page.locator(".grid thead th").nth(3).text_content()
        page.locator(".grid tbody tr").filter(has_text=name).locator("td").nth(2).click()
        expect(page.get_by_text(f"chance on {skill} is")).to_be_visible()
        assert f"{name}'s chance" in shown(page)
    assert "Amara" not in download(page, page.get_by_role("button", name="Student report"))


def hide_names(page):
    visit(page, "Class")
    page.locator(".st-key-hide_names label").first.click()
    expect(page.locator(".grid tbody th").first).to_have_text(re.compile(r"Student \d\d"))
    settle(page)
    for button in ("Class report", "Spreadsheet"):
        text = download(page, page.get_by_role("button", name=button))
        assert "Student 01" in text and "Amara" not in text


def open_a_case(page):
    visit(page, "What matters")
    dot = page.locator(".st-key-beeswarm .scatterlayer .point").nth(40)
    dot.scroll_into_view_if_needed()
    box = dot.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    expect(page.locator(".hoverlayer .hovertext")).to_be_visible()
    page.mouse.click(x, y)
    expect(page).to_have_url(re.compile("/one_answer$"))
    expect(page.locator(".st-key-force_plot")).to_be_visible()


def test_upload_teach_and_research_without_contacting_another_host(browser, server):
    address, output = server
    page = browser.new_page(viewport={"width": 1366, "height": 900})
    page.set_default_timeout(PATIENCE)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.on("websocket", lambda connection: asked.append(connection.url))
    page.on("framenavigated", lambda frame: asked.append(frame.url))

    page.goto(address)
    upload(page)
    follow_the_teachers_path(page)
    hide_names(page)
    for _, title, _ in (entry for entries in SECTIONS.values() for entry in entries):
        visit(page, title)
        assert not re.search(r"Amara|Okafor|2\*x|marks\.csv", page.content())
    open_a_case(page)
    visit(page, "Ablation")
    page.locator(".st-key-use_question label").first.click()
    expect(page.get_by_text("95% interval of the change")).to_be_visible()
    settle(page)

    assert {urlsplit(url).hostname for url in asked if not url.startswith(("data:", "blob:"))} == {HOST}
    assert set(re.findall(r"CONTACTED (\S+)", output.read_text())) <= {HOST, "localhost"}
    assert not re.search("Amara|bold|Traceback", " ".join(asked) + output.read_text())

    output.write_text("")
    page.close()
    wait_for(output, "FREED marks.csv")
