"""Palmer's L-brain hexapods, evolved for tasks in simulated physics."""

import importlib.util
import pathlib
import sys

import lazy_loader

# `__init__.pyi` lists the names. Each is imported on first use, so that a command pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Gymnasium expects a package to register its environments when it is imported. The command has no use for them.
if pathlib.Path(*getattr(sys, "argv", [])[:1]).stem != __name__ and importlib.util.find_spec("gymnasium"):
    import gymnasium

    gymnasium.register(
        "Spider-v0",
        "spider.learning.environments:SpiderEnv",
        vector_entry_point="spider.learning.environments:SpiderVectorEnv",
    )
