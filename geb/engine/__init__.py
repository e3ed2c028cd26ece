"""The compiled world. The rest of Geb uses only the names in `__init__.pyi`, of which `Engine` is the main one."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
