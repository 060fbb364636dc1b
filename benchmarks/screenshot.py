"""Remake docs/img/report.png from the demo's report. It needs chromium on PATH."""

import io
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

import loadprint as lp
from benchmarks.common import ROOT

WIDTH, HEIGHT, GAP = 1040, 1320, 24


def main() -> None:
    picture = Image.new("RGB", (2 * WIDTH + 3 * GAP, HEIGHT + GAP), "#e4e8ec")
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        lp.demo(scratch)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        tab.goto(Path(scratch, "report.html").as_uri())
        # The top of the report on the left, and its first leads on the right.
        parts = [(tab.locator("main"), 0), (tab.get_by_role("heading", name="The evidence"), 44)]
        for number, (part, margin) in enumerate(parts):
            clip = {
                "x": 0,
                "y": part.bounding_box()["y"] - margin,
                "width": WIDTH,
                "height": HEIGHT,
            }
            shot = Image.open(io.BytesIO(tab.screenshot(clip=clip, full_page=True)))
            picture.paste(shot, (GAP + number * (WIDTH + GAP), GAP))
    target = ROOT / "docs" / "img" / "report.png"
    target.parent.mkdir(exist_ok=True)
    picture.quantize(192, Image.Quantize.FASTOCTREE).save(target, optimize=True)
    print(f"Wrote {target}, {target.stat().st_size / 1000:.0f} kB.")
