"""Workloads, networks and schedules that a user builds."""

from __future__ import annotations

import operator
import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Union

from . import _core
from ._errors import InputError

Vertex = Union[int, str]


def _number(value: Any, what: str, count: int | None = None) -> int:
    number = operator.index(value)
    if number < 0 or (count is not None and number >= count):
        last = "" if count is None else f" to {count - 1}"
        raise InputError(f"there is no {what} {number}", f"they are numbered from 0{last}")
    return number


@dataclass(frozen=True, eq=False)
class Operation:
    """An operation of a workload, on all the ranks that take part. Later ones can wait for it."""

    name: str
    workload: Workload
    places: dict[int, int]  # By rank: its place in that rank's program.


After = Union[Operation, Iterable[Operation]]


class Workload:
    """A graph of compute, collectives and messages, to give as `workload=`.

    On each of its ranks, an operation waits for those in `after` that the rank takes part in, and
    for nothing else. A rank computes one thing at a time, and communicates beside that.
    """

    def __init__(self, ranks: int, name: str = "workload"):
        if operator.index(ranks) < 1:
            raise InputError(f"a workload cannot have {ranks} ranks", "give it at least one")
        self.ranks = ranks
        self.file_name = name.replace(os.sep, "_")
        self._programs: list[list[tuple[Any, ...]]] = [[] for _ in range(ranks)]
        self._groups: dict[tuple[int, ...], int] = {}
        self._messages = 0

    def __repr__(self) -> str:
        return f"<Workload of {self.ranks} ranks and {sum(map(len, self._programs))} operations>"

    @property
    def has_groups(self) -> bool:
        """Whether its saved traces need their file of groups."""
        return bool(self._groups)

    def _members(self, ranks: int | Iterable[int] | None) -> tuple[int, ...]:
        if ranks is None:
            return tuple(range(self.ranks))
        listed = ranks if isinstance(ranks, Iterable) else [ranks]
        members = tuple(_number(rank, "rank", self.ranks) for rank in listed)
        if not members or len(set(members)) < len(members):
            raise InputError(f"{members} is no group of ranks", "name one or more, each once")
        return members

    def _add(self, name: str, parts: dict[int, tuple[Any, ...]], after: After) -> Operation:
        earlier = [after] if isinstance(after, Operation) else list(after)
        for operation in earlier:
            if operation.workload is not self or parts.keys().isdisjoint(operation.places):
                raise InputError(
                    f"{name!r} cannot wait for {operation.name!r}, since they share no rank",
                    "send a message from one to the other, and wait for that",
                )
        places = {}
        for rank, (what, *figures) in parts.items():
            waits = sorted({one.places[rank] for one in earlier if rank in one.places})
            places[rank] = len(self._programs[rank])
            self._programs[rank].append((what, name, *figures, waits))
        return Operation(name, self, places)

    def compute(
        self,
        duration: str,
        *,
        ranks: int | Iterable[int] | None = None,
        after: After = (),
        name: str = "compute",
    ) -> Operation:
        """Compute on each of `ranks`, by default all, for a `duration` such as "300 us"."""
        part = ("compute", _core.picoseconds(str(duration)), 0, 0)
        return self._add(name, dict.fromkeys(self._members(ranks), part), after)

    def collective(
        self,
        kind: str,
        size: str | int,
        *,
        ranks: Iterable[int] | None = None,
        root: int | None = None,
        after: After = (),
        name: str | None = None,
    ) -> Operation:
        """A collective among `ranks`, by default all. `size` is the whole buffer on one rank."""
        kind, count = _core.collective_kind(kind), _core.byte_count(str(size))
        members = self._members(ranks)
        if root is not None and root not in members:
            raise InputError(f"the root {root} is not among the ranks", "name one of them")
        group = self._groups.setdefault(members, len(self._groups))
        part = (kind, count, group, 0 if root is None else members.index(root))
        return self._add(name or kind, dict.fromkeys(members, part), after)

    def send(
        self, src: int, dst: int, size: str | int, *, after: After = (), name: str = "message"
    ) -> Operation:
        """A message. What waits for it on `dst` starts when it has arrived."""
        src, dst = self._members([src, dst])
        count = _core.byte_count(str(size))
        self._messages += 1
        tag = self._messages
        return self._add(
            name, {src: ("send", count, dst, tag), dst: ("receive", count, src, tag)}, after
        )

    def save(self, prefix: str | os.PathLike[str]) -> str:
        """Writes Chakra traces, PREFIX.RANK.et and PREFIX.json, and returns the prefix."""
        _core.write_workload(os.fsencode(prefix), list(self._groups), self._programs)
        return os.fsdecode(prefix)


class Network:
    """Links between NPUs, which are numbers from 0, and switches, which are any names.

    Give it as `cluster=`, or as a dimension in the list under a cluster's "network". Messages take
    the paths with the fewest links, unless their two NPUs have a route.
    """

    def __init__(self, name: str = "network"):
        self.name = name
        self._links: list[dict[str, Any]] = []
        self._routes: list[list[Vertex]] = []

    def __repr__(self) -> str:
        return f"<Network of {len(self._links)} links and {len(self._routes)} routes>"

    @staticmethod
    def _vertices(path: Iterable[Vertex]) -> list[Vertex]:
        return [end if isinstance(end, str) else _number(end, "NPU") for end in path]

    def link(
        self, a: Vertex, b: Vertex, bandwidth: str, latency: str = "1 us", *, one_way: bool = False
    ) -> None:
        """Joins `a` and `b`, with this bandwidth in each direction unless it is `one_way`."""
        ends = self._vertices([a, b])
        self._links.append(dict(ends=ends, bandwidth=bandwidth, latency=latency, one_way=one_way))

    def route(self, path: Sequence[Vertex]) -> None:
        """Sends the first NPU's traffic to the last along this path. Several paths share it."""
        self._routes.append(self._vertices(path))

    def to_dict(self) -> dict[str, Any]:
        """The network as a dimension of a cluster file."""
        ends = (end for link in self._links for end in link["ends"])
        switches = list(dict.fromkeys(end for end in ends if isinstance(end, str)))
        dimension = dict(name=self.name, topology="graph", switches=switches, links=[*self._links])
        return {**dimension, "routes": [*self._routes]} if self._routes else dimension


class Schedule:
    """A collective as transfers of chunks, to give as `collective_schedule=`, or in a dimension's
    "schedules", where it is that dimension's phase of larger collectives.

    With K chunks for each rank, chunk c belongs to rank c // K. In an all-to-all, chunk
    (s * ranks + d) * K + k goes from s to d. A chunk that is being reduced is summed wherever it
    arrives, until its owner sends it out. Steps only order the transfers: each starts as soon as
    its chunk is there and its sender's earlier ones have left.
    """

    def __init__(self, kind: str, ranks: int, name: str = "schedule"):
        self.kind = _core.collective_kind(kind)
        self.ranks = operator.index(ranks)
        self.file_name = name.replace(os.sep, "_") + ".csv"
        self._rows: list[str] = []

    def __repr__(self) -> str:
        return f"<Schedule: {self.kind} of {self.ranks} ranks in {len(self._rows)} transfers>"

    def send(self, chunk: int, src: int, dst: int, step: int) -> None:
        """One transfer. It can pass on what arrived in an earlier `step`."""
        src, dst = (_number(rank, "rank", self.ranks) for rank in (src, dst))
        step = _number(step, "step")
        self._rows.append(f"{_number(chunk, 'chunk')},{src},{dst},{step},{step + 1}\n")

    def verify(self) -> None:
        """Runs the schedule on symbolic data, and raises InputError if a rank's result is wrong."""
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = self._write(os.path.join(folder, self.file_name))
                kind, ranks = _core.verify_schedule(os.fsencode(path))
        except InputError as error:
            place = f"transfer {error.line - 1}" if error.line else ""
            raise InputError(error.problem, error.hint, self.file_name, 0, place) from None
        if (kind, ranks) != (self.kind, self.ranks):
            raise InputError(
                f"the transfers make the {kind} of {ranks} ranks, not the {self.kind} of {self.ranks}",
                "add the transfers that are missing, or check which rank each chunk belongs to",
                self.file_name,
            )

    def save(self, path: str | os.PathLike[str]) -> str:
        """Verifies the schedule, writes it as --collective-schedule reads it, and returns the path."""
        self.verify()
        return self._write(os.fsdecode(path))

    def _write(self, path: str) -> str:
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(["chunk,src,dst,start_ns,end_ns\n", *self._rows])
        return path
