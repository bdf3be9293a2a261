"""Retake the pictures in docs/images from the sample class: `python -m benchmarks.screenshots`."""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks import driving
from sikt.paths import ROOT


def save(page: Page, name: str) -> None:
    page.mouse.move(1360, 500)
    page.wait_for_timeout(1500)
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    small = picture.quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)
    small.save(ROOT / "docs" / "images" / f"{name}.png", optimize=True)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        sync_playwright() as playwright,
        driving.serving(Path(scratch)) as server,
    ):
        page = driving.new_page(playwright.chromium.launch(executable_path=driving.chromium_path(playwright)))
        page.set_viewport_size({"width": 1366, "height": 1040})
        page.goto(server.address)
        driving.press(page, "Open the sample class", "Class")
        save(page, "class")
        page.locator(".grid tbody th", has_text="Maya Cohen").click()
        driving.drawn(page, "Student")
        driving.press(page, "✓ Right", "Student", "The next answers are ✓")
        save(page, "student")
        page.set_viewport_size({"width": 1366, "height": 820})
        driving.visit(page, "Questions")
        save(page, "questions")


if __name__ == "__main__":
    main()
