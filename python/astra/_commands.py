"""A function for each command, made from the program's own table of commands and flags."""

from __future__ import annotations

import inspect
import keyword
import os
import sys
import warnings
from collections.abc import Mapping
from typing import Any, Callable

from . import _core
from ._errors import AstraWarning, InputError, UsageError
from ._progress import ProgressLine
from ._result import Result
from ._words import SECTIONS, Files, Flag, flag_words, study_of, text_of

# What starts astra in another process, as a sweep under Slurm does.
PROGRAM = [sys.executable, "-m", "astra"]

_PROGRESS = "Whether to show how far a long call is, or a function that is told"
_LONGEST_SHOWN = 2000
_KEYS = _core.keys()


def section_keys(section: str) -> dict[str, tuple[str, str]]:
    """The keys of a dict such as `plan`, each with its meaning and its type."""
    return {
        name.removeprefix(section + "."): (
            f"{meaning} (default: {usual})" if usual else meaning,
            kind,
        )
        for name, meaning, usual, kind in _KEYS
        if name.startswith(section + ".")
    }


def _keyword_of(flag: str) -> str:
    name = flag.replace("-", "_")
    return name + "_" if keyword.iskeyword(name) else name


def _shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= _LONGEST_SHOWN else f"<{type(value).__name__}>"


def _vary_as_study(given: dict[str, Any], flags: Mapping[str, Flag], files: Files) -> None:
    """Unlike --vary, a study can hold named cases, and clusters that are dicts."""
    if isinstance(given.get("vary"), Mapping) and given["vary"] and given.get("study") is None:
        given["study"] = study_of(given.pop("vary"), flags, files)


class Command:
    """One row of the program's table of commands, which can make the function for it."""

    def __init__(
        self, name: str, operand: str, summary: str, example: str, flags: list[Any], passes_on: bool
    ):
        self.words = name.split()
        self.name = "_".join(self.words)
        self.summary = summary
        self.example = example  # The words after "astra".
        self.passes_on = passes_on
        self.flags = {_keyword_of(flag[0]): Flag(*flag) for flag in flags if flag[0] != "json"}
        # The keyword for the table from which a later call, or a job of Slurm's, goes on.
        self.table = "output" if passes_on else "table" if "slurm" in self.flags else ""
        # "KIND", "[SCENARIO]", "FLOWS.csv" or "FILE..."
        self.operand = operand.strip("[]").split(".")[0].lower()
        self.takes_many = operand.endswith("...")
        self.needs_operand = bool(operand) and not operand.startswith("[")
        if self.takes_many:
            self.operand += "s"
        elif self.operand in self.flags:
            self.operand = f"{self.name}_{self.operand}"

    def sections(self) -> list[str]:
        """The command's keywords that take a dict of settings."""
        return [name for name, flag in SECTIONS.items() if flag in self.flags]

    def meanings(self) -> dict[str, str]:
        """The command's keywords, and what each is for."""
        meanings = {name: flag.meaning for name, flag in self.flags.items()}
        for section in self.sections():
            keys = (
                f"\n        {key}: {about}" for key, (about, _) in section_keys(section).items()
            )
            lead = f"{meanings[section]}. Or a" if section in meanings else "A"
            meanings[section] = f"{lead} dict of any of these keys." + "".join(keys)
        return {**meanings, "progress": _PROGRESS}

    def signature(self) -> inspect.Signature:
        parameter = inspect.Parameter
        parameters = []
        if self.takes_many:
            parameters.append(parameter(self.operand, parameter.VAR_POSITIONAL))
        elif self.operand:
            default = parameter.empty if self.needs_operand else None
            kind = parameter.POSITIONAL_OR_KEYWORD
            parameters.append(parameter(self.operand, kind, default=default))
        for name in self.meanings():
            parameters.append(parameter(name, parameter.KEYWORD_ONLY, default=None))
        if self.passes_on:
            parameters.append(parameter("for_every_point", parameter.VAR_KEYWORD))
        return inspect.Signature(parameters)

    def docstring(self) -> str:
        lines = "".join(f"    {name}: {meaning}\n" for name, meaning in self.meanings().items())
        flags = f'Each keyword is a flag of "astra {" ".join(self.words)}"'
        returns = "A Result, whose describe() gives the label and the unit of each of its keys."
        return (
            f"{self.summary}.\n\n{flags}, with _ for -.\n\n"
            f"Keyword Args:\n{lines}\nReturns:\n    {returns}\n"
        )

    def _sweep_words(self, operands: list[Any], given: dict[str, Any], files: Files) -> list[str]:
        subject = operands[0] if operands else ""
        words = str(subject.__name__.replace("_", " ") if callable(subject) else subject).split()
        named = (one for one in COMMANDS.values() if one.words == words[: len(one.words)])
        swept = next(named, COMMANDS["simulate"])
        if swept.operand in given:
            words.append(text_of(given.pop(swept.operand), swept.operand, files))
        flags = {**swept.flags, **self.flags}
        _vary_as_study(given, flags, files)
        if given.get("output") is None:
            given["output"] = files.path("sweep.csv")
        return words + [w for name in given for w in flag_words(name, given[name], flags, files)]

    def _words(self, operands: list[Any], given: dict[str, Any], files: Files) -> list[str]:
        if self.operand in given:
            named = given.pop(self.operand)
            operands += named if self.takes_many and isinstance(named, (list, tuple)) else [named]
        operands = [operand for operand in operands if operand is not None]
        if len(operands) > bool(self.operand) and not self.takes_many:
            raise UsageError(
                f"{self.name}() is given {len(operands)} values without a keyword",
                'name them, as in cluster="dgx-h100"',
            )
        if self.passes_on:
            return self._sweep_words(operands, given, files)
        if "vary" in self.flags:
            _vary_as_study(given, self.flags, files)
        words = [text_of(operand, self.operand, files) for operand in operands]
        for name, value in given.items():
            words += flag_words(name, value, self.flags, files)
        return words

    def run(self, operands: tuple[Any, ...], given: dict[str, Any]) -> Result:
        progress = given.pop("progress", None)
        for name in ("json", "help"):
            if name in given:
                raise UsageError(f"{name} is no keyword", "use the result's to_dict(), or help()")
        shown = [*map(_shown, operands), *(f"{key}={_shown(given[key])}" for key in given)]
        # A table that the user keeps can be resumed, or run elsewhere, only if its inputs last too.
        table = given.get(self.table)
        if self.table and table is None and given.get("slurm"):
            raise UsageError("the jobs have no table to write", f'add {self.table}="table.csv"')
        files = Files(None if table is None else os.fsdecode(table) + ".inputs")
        words = [*self.words, *self._words(list(operands), given, files)]
        call = f"astra.{self.name}({', '.join(shown)})"
        with ProgressLine(progress) as line:
            report = _core.run([os.fsencode(word) for word in words], PROGRAM, call, line)

        points = os.path.abspath(given["output"]) if self.passes_on else None
        result = Result(report, files, points)
        for text, code in zip(result["warnings"], result["warning_codes"]):
            warnings.warn(AstraWarning(text, code), stacklevel=3)
        if report.failure():
            problem, _, hint = report.failure().partition("\n  hint: ")
            error = InputError(problem, hint)
            error.result = result
            raise error
        return result

    def function(self) -> Callable[..., Result]:
        def function(*operands: Any, **given: Any) -> Result:
            return self.run(operands, given)

        function.__name__ = function.__qualname__ = self.name
        function.__module__ = "astra"
        function.__doc__ = self.docstring()
        setattr(function, "__signature__", self.signature())
        return function


COMMANDS = {command.name: command for command in (Command(**row) for row in _core.commands())}
