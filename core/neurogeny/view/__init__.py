"""The window, widgets, brain panel and films that both viewers use."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
