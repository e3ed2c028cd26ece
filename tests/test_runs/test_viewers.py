import shutil

import numpy as np
import psutil
import pytest
from PIL import Image

import geb
from commands import call, contents, not_on_windows, records, saved_clock, start, status, wait_for
from neurogeny.graphs import read_graph
from screens import Window, virtual_display

NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "SDL_VIDEODRIVER": ""}
TORUS, BRAIN = (8, 40, 540, 572), (560, 210, 1010, 510)


@pytest.fixture
def open_window(tmp_path):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    windows = []
    with virtual_display() as display:
        yield lambda *command: windows.append(Window(display, tmp_path, *command)) or windows[-1]
        for window in windows:
            window.process.kill(), window.process.communicate()


def step_of(window):
    return int(window.saved("s", ".png").stem.split("-step-")[1].split("-")[0])


def changes(window, area, act):
    before = window.still_picture().crop(area)
    act()
    return wait_for(lambda: window.picture().crop(area) != before, 30)


def test_a_viewed_run_equals_a_headless_one_and_closing_saves_it(open_window, tmp_path):
    window = open_window("geb", "run", "--seed", 1, "--view", "--out", "viewed")
    window.key("c", "plus", "plus", "plus")
    wait_for(lambda: step_of(window) > 3000)
    window.click(200, 200), window.key("space", "o", "period")
    assert "geb resume viewed" in window.close()
    call("geb", "run", "--seed", 1, "--steps", saved_clock(tmp_path / "viewed"), "--out", tmp_path / "plain")
    assert status("geb", tmp_path / "viewed")["digest"] == status("geb", tmp_path / "plain")["digest"]
    assert records(tmp_path / "viewed", "series", "snapshots") == records(tmp_path / "plain", "series", "snapshots")


def test_a_saved_run_answers_clicks_and_keys_and_is_never_changed(open_window, paper_run, tmp_path):
    before = contents(run := shutil.copytree(paper_run, tmp_path / "copy"))
    window = open_window("geb", "view", run, "--at", 10_000)
    oldest = max(geb.World.load(run, at=10_000).agents, key=lambda one: (len(one.brain.neurons), one.age))
    assert changes(
        window,
        BRAIN,
        lambda: window.click(
            *(round(corner + 532 / 20 * part) for corner, part in zip((8, 40), oldest.position, strict=True))
        ),
    )
    assert sorted(read_graph(window.saved("g", ".graphml")).edges()) == sorted(oldest.brain.to_networkx().edges())
    ys, xs = np.nonzero((np.array(window.still_picture().crop(BRAIN))[:-30] == (230, 159, 0)).all(axis=2))
    assert changes(window, BRAIN, lambda: window.drag((BRAIN[0] + xs[0], BRAIN[1] + ys[0] + 3), (780, 240)))
    assert changes(window, TORUS, lambda: window.key("c"))
    assert changes(window, TORUS, lambda: window.click(200, 200, button=4))
    assert changes(window, TORUS, lambda: window.drag((200, 200), (300, 260)))
    window.key("period")
    wait_for(lambda: step_of(window) == 10_001)
    window.click(16 + 290, 624)
    wait_for(lambda: step_of(window) == 7125)
    assert changes(window, (400, 200, 600, 400), lambda: window.key("h"))
    window.resize(1920, 1080)
    window.close()
    assert contents(run) == before


def test_a_viewer_follows_a_run_that_is_being_written(open_window, tmp_path):
    writer = start("geb", "run", "--set", "world.length=10", "--out", tmp_path / "live")
    try:
        wait_for(lambda: saved_clock(tmp_path / "live") >= 0)
        window = open_window("geb", "view", "live")
        first = step_of(window)
        assert wait_for(lambda: step_of(window) > first + 20_000)
        window.close()
    finally:
        writer.kill(), writer.communicate()


def test_a_spider_can_be_watched_turned_and_shoved(open_window, spider_run):
    window = open_window("spider", "view", spider_run)
    window.key("space")
    assert changes(window, TORUS, lambda: window.key("Right"))
    assert changes(window, TORUS, lambda: window.key("Up", "period"))
    assert changes(window, TORUS, lambda: window.drag((200, 200), (300, 260)))
    window.click(16 + 193, 624)
    # That is generation 5, and the nearest with a recorded champion is 0.
    assert wait_for(lambda: "generation-0" in window.saved("g", ".graphml").name)
    window.close()


def test_spiders_evolve_behind_their_window(open_window, spider_run, tmp_path):
    window = open_window(
        "spider", "run", "quick", "--seed", 1, "--generations", 15, "--view", "--workers", 1, "--out", "run"
    )
    assert "Finished at generation 15" in window.process.communicate(timeout=240)[1]
    assert status("spider", tmp_path / "run")["digest"] == status("spider", spider_run)["digest"]


def test_a_followed_organism_is_told_how_it_died_and_who_is_next(paper_run):
    from geb.view.playback import GebPlayback

    playback = GebPlayback(geb.open_run(paper_run), start=10_000)
    playback.history.catch_up(60)
    playback.follow(0)
    first = playback.followed
    while not first.fate:
        playback.advance(playback.step + 1)
    assert first.id not in playback.population.ids
    assert (first.fate.endswith(f"in step {playback.step:,}."), playback.speed.paused) == (True, True)
    assert playback.follow_kin()
    assert playback.followed.species == first.species > 0


@not_on_windows("always has a display")
def test_with_no_display_view_names_film(tmp_path):
    errors = call("geb", "run", "--view", env=NO_DISPLAY, code=2, cwd=tmp_path).stderr
    assert ("geb film" in errors, errors.count("\n"), list(tmp_path.iterdir())) == (True, 1, [])


def test_with_no_display_film_works(paper_run, tmp_path):
    for name in ("a.gif", "a.png", "a.mp4"):
        call("geb", "film", paper_run, "--at", 10_000, "--seconds", 1, "--out", tmp_path / name, env=NO_DISPLAY)
    film, still = Image.open(tmp_path / "a.gif"), np.array(Image.open(tmp_path / "a.png"), float)
    assert (film.n_frames, np.abs(np.array(film.convert("RGB")) - still).mean() < 3) == (10, True)
    call("geb", "film", paper_run, "--at", 10_009, "--out", tmp_path / "b.png")
    film.seek(9)
    assert np.abs(np.array(film.convert("RGB")) - np.array(Image.open(tmp_path / "b.png"), float))[:, :500].mean() < 3
    assert b"ftyp" in (tmp_path / "a.mp4").read_bytes()[:16]


def test_a_films_memory_is_flat(tmp_path):
    from neurogeny.view.films import Film

    sizes, chance = [], np.random.default_rng(0)

    def draw(surface):
        surface.fill(chance.integers(255, size=3))
        sizes.append(psutil.Process().memory_info().rss)

    Film(tmp_path / "long.gif", 30, (640, 400)).shoot(10, draw, bool)
    assert sizes[-1] - sizes[30] < 10 * 2**20
