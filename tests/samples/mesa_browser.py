"""Use the example Mesa page in Chromium: `python mesa_browser.py PAGE SCREENSHOT`. It needs solara and playwright."""

import base64
import io
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from scipy import ndimage

import geb

COLOURS = (31, 119, 180), (127, 127, 127), (255, 127, 14)


def dots(page):
    """How many organisms the picture of the space has. They are opaque discs, which founders' never overlap."""
    data = page.locator("img").first.evaluate(
        """image => {
            const canvas = Object.assign(document.createElement("canvas"), {width: 800, height: 800});
            if (image.naturalWidth) canvas.getContext("2d").drawImage(image, 0, 0);
            return canvas.toDataURL().split(",")[1];
        }"""
    )
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB"))
    painted = sum((pixels == colour).all(axis=2) for colour in COLOURS)
    return ndimage.label(ndimage.binary_erosion(painted))[1]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)


def use(page, screenshot):
    def at_step(pattern):
        expect(page.get_by_text(re.compile(rf"^(Step|Time): ({pattern})(\.0)?$"))).to_be_visible()

    def press(name):
        page.get_by_role("button", name=name).click()

    founders = geb.World("open-ended").population
    at_step(0)
    until(lambda: dots(page) == founders)
    press("Step")
    at_step(1)
    press("▶")
    at_step(r"\d\d+")
    press("❚❚")
    until(lambda: dots(page) > founders)
    page.screenshot(path=screenshot)

    press("Reset")  # It keeps the scenario, whose founders are not the default's.
    at_step(0)
    until(lambda: dots(page) == founders)
    page.locator(".v-select").click()
    page.get_by_text("paper", exact=True).click()
    page.locator(".v-input", has_text="Length").get_by_role("slider").press("Home")
    time.sleep(1)
    press("Reset")
    smaller = geb.World("paper", length=10).population
    assert smaller not in (founders, geb.World("paper").population)
    until(lambda: dots(page) == smaller)
    assert "Traceback" not in page.inner_text("body")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
options = "--host", "127.0.0.1", "--port", str(port), "--no-open", "--production"
server = subprocess.Popen([Path(sys.executable).with_name("solara"), "run", sys.argv[1], *options])
try:
    until(lambda: is_listening(port))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        (tab := browser.new_page(viewport={"width": 1300, "height": 900})).goto(f"http://127.0.0.1:{port}")
        expect.set_options(timeout=120_000)
        try:
            use(tab, sys.argv[2])
        except BaseException:
            tab.screenshot(path=sys.argv[2])
            raise
finally:
    server.kill()
