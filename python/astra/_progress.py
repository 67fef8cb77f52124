"""How far a long call is."""

from __future__ import annotations

import sys
from typing import Callable, Union

Progress = Union[bool, Callable[[str], object], None]


class ProgressLine:
    """Passes word of progress to a function, or keeps it on one line of standard error."""

    def __init__(self, progress: Progress):
        self._progress = progress
        self._shown = ""

    def __call__(self, text: str) -> None:
        if callable(self._progress):
            self._progress(text)
            return
        is_watched = "ipykernel" in sys.modules or sys.stderr.isatty()
        if text != self._shown and (is_watched if self._progress is None else self._progress):
            print("\r" + text.ljust(len(self._shown)), end="", file=sys.stderr, flush=True)
            self._shown = text

    def __enter__(self) -> ProgressLine:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            print("\r" + " " * len(self._shown) + "\r", end="", file=sys.stderr, flush=True)
