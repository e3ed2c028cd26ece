"""A real X display, with real clicks and keys."""

import contextlib
import os
import subprocess
import time

from PIL import ImageGrab

from commands import start, wait_for


@contextlib.contextmanager
def virtual_display():
    read, write = os.pipe()
    line = ["Xvfb", "-displayfd", str(write), "-screen", "0", "1920x1080x24", "-nolisten", "tcp", "-noreset"]
    server = subprocess.Popen(line, pass_fds=[write], stderr=subprocess.DEVNULL)
    os.close(write)
    try:
        with os.fdopen(read) as pipe:
            yield f":{pipe.readline().strip()}"
    finally:
        server.terminate(), server.wait()


class Window:
    def __init__(self, display, folder, *command, size=(1024, 640)):
        self.display, self.folder = display, folder
        self.process = start(*command, env={"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}, cwd=folder)
        self.id = wait_for(self._find)
        self.resize(*size)

    def _find(self):
        assert self.process.poll() is None, self.process.communicate()[1]
        return self.do("search", "--onlyvisible", "--class", "geb|spider").strip()

    def do(self, *words):
        line = ["xdotool", *map(str, words)]
        return subprocess.run(line, env=os.environ | {"DISPLAY": self.display}, capture_output=True, text=True).stdout

    def resize(self, *size):
        self.size = size
        self.do("windowmove", self.id, 0, 0, "windowsize", self.id, *size, "windowfocus", self.id, "mousemove", 5, 5)
        wait_for(lambda: self.picture().getpixel((size[0] - 2, size[1] - 2)) == (238, 241, 244))

    def picture(self):
        return ImageGrab.grab((0, 0, *self.size), xdisplay=self.display).convert("RGB")

    def still_picture(self):
        """Once it has stopped changing."""

        def settled():
            before = self.picture()
            time.sleep(0.4)
            return before == self.picture() and before

        return wait_for(settled)

    def key(self, *names):
        self.do("key", *names)

    def click(self, x, y, button=1):
        self.do("mousemove", x, y, "sleep", 0.05, "click", button)

    def drag(self, start, end):
        self.do(
            "mousemove",
            *start,
            "sleep",
            0.05,
            "mousedown",
            1,
            "sleep",
            0.05,
            "mousemove",
            *end,
            "sleep",
            0.05,
            "mouseup",
            1,
        )

    def saved(self, key, suffix):
        """Press a key, and give the file that it saves."""
        before = set(self.folder.glob(f"[!.]*{suffix}"))
        self.key(key)
        return wait_for(lambda: set(self.folder.glob(f"[!.]*{suffix}")) - before).pop()

    def close(self):
        self.key("q")
        errors = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == 0, errors
        return errors
