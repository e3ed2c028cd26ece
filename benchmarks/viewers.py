"""Both viewers, in a real window on the present display. Without one, run this under `xvfb-run`."""

import threading
import time

from harness import Row, timed

import geb
import spider
from geb.view.controls import GebControls
from geb.view.painter import GebPainter
from geb.view.playback import GebPlayback
from neurogeny.errors import InputError
from neurogeny.view.display import require_display
from neurogeny.view.window import pygame, run_window
from spider.view import controls, painter
from spider.view.playback import SpiderPlayback

SEED, SECONDS = 24, 4


def frames(window_controls):
    """The times at which frames were finished, and the longest wait for a key to show."""
    drawn, waits, pressed, draw = [], [], [], window_controls.painter.draw
    started, handle = time.perf_counter(), window_controls.handle

    def handle_noting(event):
        pressed.extend([event.sent] if hasattr(event, "sent") else [])
        handle(event)

    def draw_noting(surface):
        draw(surface)
        drawn.append(time.perf_counter())
        waits.extend(drawn[-1] - pressed.pop() for _ in range(len(pressed)))

    def press_keys():
        for _ in range(SECONDS * 2 - 2):
            time.sleep(0.5)
            pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_F5, sent=time.perf_counter()))

    window_controls.painter.draw, window_controls.handle = draw_noting, handle_noting
    threading.Thread(target=press_keys).start()
    run_window("Benchmark", window_controls, lambda: time.perf_counter() > started + SECONDS)
    return (len(drawn) - 6) / (drawn[-1] - drawn[5]), max(waits[1:])


def playback_of(length, steps):
    world = geb.World(rng=SEED, length=length)
    world.advance(steps)
    return world, GebPlayback(world.history, world._recorder)


def measure(options):
    try:
        require_display("geb")
    except InputError:
        yield Row("Viewers", "not measured: there is no display")
        return
    for length, steps, target in (20, 10_000, "60"), (100, 300, "30"), (200, 100, ""):
        _, playback = playback_of(length, steps)
        playback.pauses_at_death = False
        playback.follow_oldest()
        rate, _ = frames(GebControls(GebPainter(playback)))
        yield Row(f"Geb's window, length {length}, following an organism", f"{rate:.0f} frames/s", target)

    (headless, _), (viewed, playback) = playback_of(20, 10_000), playback_of(20, 10_000)
    playback.speed.change(+100)
    _, wait = frames(GebControls(GebPainter(playback)))
    share = timed(lambda: headless.advance(playback.step - 10_000), time.perf_counter) / SECONDS
    viewed.close()
    yield Row("Geb's window, flat out", f"{share:.0%} of headless; keys answer in {1000 * wait:.0f} ms", "80%; 100 ms")

    run = spider.evolve("quick", options.scratch / "spiders", generations=5, seed=SEED)
    rate, _ = frames(controls.SpiderControls(painter.SpiderPainter(SpiderPlayback(run))))
    yield Row("The spider's window", f"{rate:.0f} frames/s")
