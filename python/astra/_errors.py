"""What a call raises and warns of."""

from __future__ import annotations

from typing import Any


class InputError(ValueError):
    """Bad input, or a run that cannot finish.

    `problem` says what is wrong and `hint` how to mend it. `file`, `line` and `place` say where, as
    far as that is known. `result` is the result of a command that gave one and still failed.
    """

    result: Any = None

    def __init__(self, problem: str, hint: str, file: str = "", line: int = 0, place: str = ""):
        super().__init__(problem, hint, file, line, place)
        self.problem = problem
        self.hint = hint
        self.file = file
        self.line = line
        self.place = place

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        where = ", ".join(part for part in (where, self.place) if part)
        return f"{where}{': ' if where else ''}{self.problem}\n  hint: {self.hint}"


class UsageError(InputError, TypeError):
    """Keywords that are missing, unknown or at odds, as opposed to a bad value or file."""


class AstraWarning(UserWarning):
    """Something that was dropped or assumed on the way to a result. `code` says of which kind."""

    def __init__(self, text: str, code: str = "other"):
        super().__init__(text)
        self.code = code
