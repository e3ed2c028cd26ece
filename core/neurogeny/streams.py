"""Output that may lose its reader. A run must outlast its terminal, and whatever its progress was piped to."""

import errno
import io
import os
import sys
from collections.abc import Callable
from typing import Any, TextIO


class _Expendable:
    """A stream that falls silent after an error that `forgives` accepts."""

    def __init__(self, stream: TextIO, forgives: Callable[[OSError], bool]) -> None:
        self._stream, self._forgives = stream, forgives

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _attempt(self, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except OSError as error:
            if not self._forgives(error):
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            return action(*arguments)

    def write(self, text: str) -> int:
        return self._attempt(self._stream.write, text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)


def outlast_readers() -> None:
    # A stream that was closed from the start is None.
    output, errors = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: PTH123, SIM115
    if isinstance(output, io.TextIOWrapper):
        output.reconfigure(encoding="utf-8")  # It may be a scenario on its way to a file.
    # Windows calls a closed pipe an invalid argument.
    sys.stdout = _Expendable(output, lambda error: error.errno in (errno.EPIPE, errno.EIO, errno.EINVAL))
    sys.stderr = _Expendable(errors, lambda error: True)
