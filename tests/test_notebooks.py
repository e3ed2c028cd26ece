"""In a real Jupyter kernel."""

import base64
import io
import re
import time

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient
from PIL import Image

from commands import ROOT, saved_clock, status


def pictures(outputs):
    """Each one's format and number of frames."""
    for output in outputs:
        data = output.get("data", {})
        inline = re.findall(r'base64,([^"]+)', data.get("text/html", ""))
        for text in [*inline, *filter(None, [data.get("image/png")])]:
            image = Image.open(io.BytesIO(base64.b64decode(text)))
            yield image.format, image.n_frames


@pytest.mark.parametrize(("name", "stills", "frames"), [("night", 5, 24), ("plugin", 4, 20)])
def test_an_example_runs_and_shows_its_pictures(tmp_path, name, stills, frames):
    notebook = nbformat.read(ROOT / f"docs/examples/{name}.ipynb", 4)
    NotebookClient(notebook, timeout=400, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sorted(pictures(outputs)) == [("GIF", frames), *[("PNG", 1)] * stills]
    assert not any(" at 0x" in output.get("data", {}).get("text/plain", "") for output in outputs)
    assert not any("Warning" in output.get("text", "") for output in outputs)


def test_long_calls_show_progress_and_stop_cleanly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manager, client = start_new_kernel(startup_timeout=180)

    def interrupted(code, words):
        """Interrupt it once its bar has these words."""
        bars = []

        def see(message):
            if message["msg_type"] == "update_display_data":
                bars.append(message["content"]["data"]["text/html"])
                if words in bars[-1] and sum(words in bar for bar in bars) == 1:
                    manager.interrupt_kernel()

        reply = client.execute_interactive(code, output_hook=see, timeout=240)["content"]
        assert reply.get("ename") == "KeyboardInterrupt", reply
        assert bars[0].startswith("<progress")
        assert bars[-1] == ""
        time.sleep(0.2)  # A kernel drops what it is sent just after an error.

    def run(code):
        reply = client.execute_interactive(code, output_hook=bool, timeout=240)["content"]
        assert reply["status"] == "ok", reply

    try:
        run("import geb, spider; world = geb.World(rng=1, length=8).record('world')")
        interrupted("world.advance(10**9)", "step ")
        run("world.advance(10); world.close(); (twin := geb.World(rng=1, length=8)).advance(world.steps)")
        run("assert twin.digest() == world.digest() == geb.open_run('world').status()['digest']")
        interrupted("geb.contest(['0'], ['1'], replicates=10**4)", "Running contests")
        interrupted("spider.evolve('quick', 'walk', generations=10**4, demes=1, rescore_every=0)", "generation ")
        assert (status("spider", "walk")["state"], saved_clock("walk") > 0) == ("stopped", True)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
