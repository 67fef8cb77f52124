"""From Python's values to the words of a command line, and to the files that they name."""

from __future__ import annotations

import json
import numbers
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._errors import UsageError
from ._own_work import Network, Schedule, Workload

# Keywords that stand for all the keys which begin with them, as `plan={"tp": 2}` does for plan.tp.
# Each is given with a flag that marks the commands which heed its keys.
SECTIONS = {
    "plan": "tp",
    "model": "tp",
    "run": "tokens",
    "forecast": "runs",
    "transport": "backend",
}


@dataclass(frozen=True)
class Flag:
    """A flag of a command, as the compiled module describes it."""

    name: str
    argument: str  # Empty for a switch.
    meaning: str
    repeats: bool
    type: str  # "integer", "path", "quantity" and so on.


class Files:
    """A folder for the values that a command reads as files. It is made when it is first needed."""

    def __init__(self, lasting: str | None = None):
        self._folder = lasting
        self._count = 0

    def path(self, name: str) -> str:
        """A new path that ends in `name`, which results and errors call the file by."""
        if self._folder is None:
            self._folder = tempfile.mkdtemp(prefix="astra-")
            weakref.finalize(self, _remove, self._folder, os.getpid())
        self._count += 1
        folder = os.path.abspath(os.path.join(self._folder, str(self._count)))
        os.makedirs(folder, exist_ok=True)
        return os.path.join(folder, name)

    def write(self, name: str, text: str) -> str:
        path = self.path(name)
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
        return path


def _remove(folder: str, owner: int) -> None:
    # A forked child shares the folder with its parent, which may still need it.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def _is_list(value: Any) -> bool:
    is_single = isinstance(value, (str, bytes, Mapping)) or hasattr(value, "columns")
    return isinstance(value, Iterable) and not is_single


def _as_data(value: Any, key: str, files: Files) -> Any:
    """What JSON can hold. Paths are made absolute, since the file will lie in another folder."""
    if isinstance(value, Network):
        value = value.to_dict()
    if isinstance(value, Mapping):
        return {str(name): _as_data(inner, str(name), files) for name, inner in value.items()}
    if _is_list(value):
        return [_as_data(item, key, files) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    text = text_of(value, key, files)
    is_path = isinstance(value, os.PathLike) or (key != "name" and "." in text)
    return os.path.abspath(text) if is_path and os.path.exists(text) else text


def _document(value: Any, name: str, files: Files) -> str:
    data = _as_data(value, name, files)
    if name in ("system", "groups", "remote-memory") or "model_type" in data:
        return files.write(f"{name}.json", json.dumps(data, indent=1))
    # A key to a line, so that an error's line says which one it is about.
    lines = (f"{key}: {json.dumps(inner, ensure_ascii=False)}\n" for key, inner in data.items())
    return files.write(f"{name}.yml", "".join(lines))


def text_of(value: Any, name: str, files: Files) -> str:
    """The value as one word. Whatever a command takes as a file is written to one."""
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, (Workload, Schedule)):
        return value.save(files.path(value.file_name))
    if isinstance(value, Network):
        return _document({"network": [value]}, name, files)
    if isinstance(value, Mapping):
        return _document(value, name, files)
    if hasattr(value, "columns"):
        return files.write(f"{name}.csv", value.to_csv(index=False))
    if _is_list(value):
        return ",".join(text_of(item, name, files) for item in value)
    if isinstance(value, numbers.Number) or type(value).__name__ in ("bool", "bool_"):
        return str(value).lower()
    raise UsageError(
        f"{name} cannot be a {type(value).__name__}",
        'give a number, or a string with its unit, such as "400 Gb/s"',
    )


def _assignment(key: object, value: Any, flag: str, files: Files) -> str:
    if flag == "set" and (isinstance(value, (Mapping, Network)) or _is_list(value)):
        return f"{key}={json.dumps(_as_data(value, str(key), files), ensure_ascii=False)}"
    name = ":".join(map(str, key)) if isinstance(key, tuple) else str(key)
    return f"{name}={text_of(value, name, files)}"


def flag_words(keyword: str, value: Any, flags: Mapping[str, Flag], files: Files) -> list[str]:
    """The words for one keyword. The command itself refuses one that it does not know."""
    flag = flags.get(keyword)
    if value is None:
        return []
    if keyword in SECTIONS and isinstance(value, Mapping):
        changes = {f"{keyword}.{key}": inner for key, inner in value.items()}
        return flag_words("set", changes, flags, files)
    if flag is None:
        return [f"--{keyword.replace('_', '-')}"]
    if not flag.argument:
        if value not in (True, False):
            raise UsageError(f"{keyword} is a switch, and not {value!r}", "give True or False")
        return [f"--{flag.name}"] if value else []
    if isinstance(value, Mapping) and "=" in flag.argument:
        texts = [_assignment(key, inner, flag.name, files) for key, inner in value.items()]
    elif _is_list(value) and (flag.repeats or "=" in flag.argument):
        texts = [text_of(item, flag.name, files) for item in value]
    else:
        texts = [text_of(value, flag.name, files)]
    words = [f"--{flag.name}={text}" for text in texts]
    if isinstance(value, Workload) and value.has_groups:
        words.append(f"--groups={texts[0]}.json")
    return words


def study_of(vary: Mapping[str, Any], flags: Mapping[str, Flag], files: Files) -> dict[str, Any]:
    """A sweep's `vary` as a study, in which a cluster or a model that is a dict has become a file."""

    def setting(name: str, value: Any) -> Any:
        is_file = name in flags and name not in SECTIONS and isinstance(value, (Mapping, Network))
        return text_of(value, name, files) if is_file else value

    def case_of(changes: Mapping[str, Any]) -> dict[str, Any]:
        case = {key: setting(key, value) for key, value in changes.items()}
        if isinstance(own := case.get("workload"), Workload):
            case["workload"] = text_of(own, "workload", files)
            if own.has_groups:
                case["groups"] = case["workload"] + ".json"
        return case

    def axis(name: str, values: Any) -> Any:
        if name == "together":
            return values
        if isinstance(values, Mapping):
            return {case: case_of(changes) for case, changes in values.items()}
        return [setting(name, value) for value in values] if _is_list(values) else values

    return {"vary": {name: axis(name, values) for name, values in vary.items()}}
