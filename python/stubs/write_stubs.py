"""Prints astra/__init__.pyi. The package makes its functions when it is imported, so an editor or a
type checker cannot see them otherwise."""

import inspect

import astra
from astra._commands import COMMANDS, Command, section_keys
from astra._words import SECTIONS

# A number may also be a word, such as "auto" or "5%". A file may be given as its content.
ANNOTATIONS = {
    "boolean": "bool",
    "integer": "int | str",
    "number": "float | str",
    "quantity": "str | int",
}


def section_type(section: str) -> str:
    keys = section_keys(section).items()
    fields = ", ".join(f"{key!r}: {ANNOTATIONS.get(kind, 'Any')}" for key, (_, kind) in keys)
    return f"_{section} = TypedDict('_{section}', {{{fields}}}, total=False)"


def declaration(command: Command) -> str:
    parts = []
    for parameter in command.signature().parameters.values():
        name, kind = parameter.name, parameter.kind
        flag = command.flags.get(name)
        if kind is parameter.KEYWORD_ONLY and not any(part[0] == "*" for part in parts):
            parts.append("*")
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(kind, "")
        annotation = "_Value"
        if flag and not flag.argument:
            annotation = "bool | None"
        elif name in command.sections():
            annotation = f"_{name} | str | None" if flag else f"_{name} | None"
        elif flag and flag.type in ANNOTATIONS and not flag.repeats:
            annotation = f"{ANNOTATIONS[flag.type]} | None"
        elif name == "progress":
            annotation = "_Progress"
        elif name == "command":
            annotation = "str | Callable[..., Result] | None"
        default = "" if parameter.default is parameter.empty else " = None"
        parts.append(f"{stars}{name}: {annotation}{default}")
    listed = "".join(f"    {part},\n" for part in parts)
    return f"def {command.name}(\n{listed}) -> Result:\n    {command.docstring()!r}\n"


print(repr(astra.__doc__))
print("from collections.abc import Callable, Iterable\nfrom os import PathLike")
print("from typing import Any, TypedDict\nfrom ._progress import Progress as _Progress")
for name in astra.__all__:
    if inspect.isclass(exported := getattr(astra, name)):
        print(f"from {exported.__module__} import {name} as {name}")
print("\n__version__: str")
print("_Value = float | PathLike[str] | Iterable[Any] | Workload | Network | Schedule | None\n")
print("\n".join(map(section_type, SECTIONS)))
print("\n".join(map(declaration, COMMANDS.values())))
