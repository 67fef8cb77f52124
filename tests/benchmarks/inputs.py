"""Writes the benchmarks' input files. Each function returns the flags that name them."""

import importlib
import itertools
import json
import math
import random
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
MIB = 2**20

# A dimension of ASTRA-sim's network file: its topology, size and bandwidth.
Dimension = tuple[str, int, int]


@cache
def chakra_schema(folder: Path) -> Any:
    """Compiles the reader's own schema for Python."""
    source = ROOT / "workloads/chakra"
    subprocess.run(["protoc", f"-I{source}", f"--python_out={folder}", "trace.proto"], check=True)
    sys.path.append(str(folder))
    return importlib.import_module("trace_pb2")


class Trace:
    """One rank's trace nodes. Adding one returns its id."""

    def __init__(self, schema: Any) -> None:
        self.schema = schema
        self.records = [schema.Header(version=b"0.0.4")]

    def compute(self, name: str, after: Sequence[int], micros: int) -> int:
        return self.add(name, after, type=4, duration_micros=micros, attr=[])

    def all_reduce(self, name: str, after: Sequence[int], size: int, group: int = 0) -> int:
        return self.collective(name, after, 0, size, group)

    def all_to_all(self, name: str, after: Sequence[int], size: int, group: int) -> int:
        return self.collective(name, after, 6, size, group)

    def collective(self, name: str, after: Sequence[int], kind: int, size: int, group: int) -> int:
        attributes: list[dict[str, object]] = [
            {"name": b"comm_type", "int64_val": kind},
            {"name": b"comm_size", "int64_val": size},
        ]
        if group:
            attributes.append({"name": b"pg_name", "string_val": b"%d" % group})
        return self.add(name, after, type=7, attr=attributes)

    def add(self, name: str, after: Sequence[int], **fields: Any) -> int:
        fields["attr"].append({"name": b"is_cpu_op", "bool_val": False})
        number = len(self.records)
        self.records.append(
            self.schema.Node(id=number, name=name.encode(), data_deps=after, **fields)
        )
        return number

    def write(self, path: Path) -> None:
        # Protobuf has no public call for a record that is preceded by its length.
        varint = importlib.import_module("google.protobuf.internal.encoder")._VarintBytes
        path.write_bytes(
            b"".join(varint(each.ByteSize()) + each.SerializeToString() for each in self.records)
        )


def astra_sim_files(folder: Path, dimensions: Sequence[Dimension], chunks: int) -> str:
    """Rings for all-reduces and direct all-to-alls, on links of 500 ns."""
    columns = zip(("topology", "npus_count", "bandwidth"), zip(*dimensions))
    network = dict(columns, latency=(500,) * len(dimensions))
    system = {
        "scheduling-policy": "FIFO",
        "endpoint-delay": 10,
        "active-chunks-per-dimension": 1,
        "preferred-dataset-splits": chunks,
        "collective-optimization": "localBWAware",
        "local-mem-bw": 1600,
        "all-reduce-implementation": ["ring"] * len(dimensions),
        "all-to-all-implementation": ["direct"] * len(dimensions),
    }
    lines = [f"{key}: {json.dumps(values)}\n" for key, values in network.items()]
    (folder / "network.yml").write_text("".join(lines))
    (folder / "system.json").write_text(json.dumps(system))
    return "--workload trace --network network.yml --system system.json"


def all_reduce(folder: Path, *dimensions: Dimension) -> str:
    """One all-reduce of 1 GiB, in four chunks."""
    trace = Trace(chakra_schema(folder.parent))
    trace.all_reduce("all_reduce", [], 1024 * MIB)
    for rank in range(math.prod(size for _, size, _ in dimensions)):
        trace.write(folder / f"trace.{rank}.et")
    return astra_sim_files(folder, dimensions, chunks=4)


def transformer(folder: Path, *dimensions: Dimension, spread: float = 0) -> str:
    """A step of 24 layers, in tensor groups of 8. Gradients are summed beside the backward pass."""
    draw = random.Random(1)
    ranks = range(math.prod(size for _, size, _ in dimensions))
    groups = [ranks[first : first + 8] for first in ranks[::8]] + [ranks[at::8] for at in range(8)]
    forward, backward = [("attn", 400), ("mlp", 700)], [("mlp", 1400), ("attn", 800)]
    for rank in ranks:
        tensor, data = (number for number, group in enumerate(groups, 1) if rank in group)
        trace = Trace(chakra_schema(folder.parent))
        last: list[int] = []
        gradients = []
        for way, blocks, layers in ("fwd", forward, range(24)), ("bwd", backward, range(24)[::-1]):
            for layer in layers:
                for block, micros in blocks:
                    drawn = round(micros * draw.uniform(1 - spread, 1 + spread))
                    work = trace.compute(f"{way}{layer}_{block}", last, drawn)
                    last = [trace.all_reduce(f"{way}{layer}_{block}_tp", [work], 32 * MIB, tensor)]
                if way == "bwd":
                    gradients.append(trace.all_reduce(f"grad{layer}_dp", last, 48 * MIB, data))
        trace.compute("optimizer", gradients, 2000)
        trace.write(folder / f"trace.{rank}.et")
    numbered = {number: list(group) for number, group in enumerate(groups, 1)}
    (folder / "groups.json").write_text(json.dumps(numbered))
    return astra_sim_files(folder, dimensions, chunks=1) + " --groups groups.json"


def experts(folder: Path, dimension: Dimension, group_size: int) -> str:
    """32 all-to-alls of 64 MiB, each after compute that differs by up to 30% from rank to rank."""
    draw = random.Random(1)
    ranks = range(dimension[1])
    for rank in ranks:
        trace = Trace(chakra_schema(folder.parent))
        last: list[int] = []
        for layer in range(32):
            work = trace.compute(f"experts{layer}", last, round(1000 * draw.uniform(0.7, 1.3)))
            last = [trace.all_to_all(f"trade{layer}", [work], 64 * MIB, 1 + rank // group_size)]
        trace.write(folder / f"trace.{rank}.et")
    groups = {1 + at // group_size: list(ranks[at : at + group_size]) for at in ranks[::group_size]}
    (folder / "groups.json").write_text(json.dumps(groups))
    return astra_sim_files(folder, [dimension], chunks=1) + " --groups groups.json"


def write_table(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


def flows_on_tree(folder: Path, leaves: int, flows: Iterable[Sequence[int]]) -> str:
    """As many NPUs on a leaf as there are leaves, at 50 GB/s, with half of that going up."""
    cables: list[tuple[object, str, int]] = [
        *((npu, f"s{npu // leaves}", 50) for npu in range(leaves**2)),
        *((f"s{leaf}", f"s{leaves}", 25 * leaves) for leaf in range(leaves)),
    ]
    links = [(*ends, rate, 0) for a, b, rate in cables for ends in ((a, b), (b, a))]
    write_table(folder / "links.csv", "src,dst,bandwidth_GBps,latency_ns", links)
    write_table(folder / "flows.csv", "src,dst,bytes,start_ns", flows)
    return "flows.csv --network links.csv --output finishes.csv"


def all_to_all(folder: Path, leaves: int, least: int, most: int) -> str:
    """Writes a flow for each pair of NPUs, all of which start at once."""
    draw = random.Random(1)
    pairs = itertools.permutations(range(leaves**2), 2)
    return flows_on_tree(folder, leaves, ((*pair, draw.randint(least, most), 0) for pair in pairs))


def all_to_all_on_torus(folder: Path) -> str:
    """A megabyte for each pair of 16 x 16 NPUs, on links of 50 GB/s."""
    keys = "topology: torus, sides: [16, 16], link_bandwidth: 50 GB/s, latency: 0 ns"
    (folder / "cluster.yml").write_text(f"network: [{{{keys}}}]\n")
    flows = ((*pair, 10**6, 0) for pair in itertools.permutations(range(256), 2))
    write_table(folder / "flows.csv", "src,dst,bytes,start_ns", flows)
    return "flows.csv --cluster cluster.yml --output finishes.csv"


def random_flows(folder: Path) -> str:
    """20,000 flows of 10 kB to 100 MB among 1,024 NPUs, which start over 12 ms."""
    draw = random.Random(1)
    starts = sorted(draw.randrange(12_000_000) for _ in range(20_000))
    flows = ((*draw.sample(range(1024), 2), int(10 ** draw.uniform(4, 8)), at) for at in starts)
    return flows_on_tree(folder, 32, flows)


def crowded_flows(folder: Path) -> str:
    """20,000 flows of 1 to 10 MB among 1,024 NPUs, which start within 1 ms."""
    draw = random.Random(1)
    flows = (
        (*draw.sample(range(1024), 2), draw.randint(10**6, 10**7), draw.randrange(10**6))
        for _ in range(20_000)
    )
    return flows_on_tree(folder, 32, flows)


def rails_as_links(folder: Path) -> str:
    """256 nodes of 8 GPUs, on rails of 32 nodes a leaf below one spine."""
    cables: list[tuple[object, str, int]] = [
        *((npu, f"server{npu // 8}", 360) for npu in range(2048)),
        *((npu, f"leaf{npu // 256 * 8 + npu % 8}", 50) for npu in range(2048)),
        *((f"leaf{leaf}", "spine", 1600) for leaf in range(64)),
    ]
    links = [(*ends, rate, 500) for a, b, rate in cables for ends in ((a, b), (b, a))]
    write_table(folder / "links.csv", "src,dst,bandwidth_GBps,latency_ns", links)
    return "--network links.csv"


def grid(folder: Path, topology: str, *sides: int) -> str:
    """An all-gather of 1 GiB, in one chunk an NPU, on links of 50 GB/s and 500 ns."""
    keys = f"topology: {topology}, sides: {list(sides)}, link_bandwidth: 50 GB/s, latency: 500 ns"
    (folder / "cluster.yml").write_text(f"network: [{{{keys}}}]\n")
    return "all-gather --cluster cluster.yml --size 1GiB --chunks-per-npu 1"


def libra_problem(folder: Path) -> str:
    """The example in LIBRA's formats."""
    shutil.copytree(ROOT / "examples/bandwidth", folder, dirs_exist_ok=True)
    network = "--network network.yml --cost-model prices.yml"
    return f"{network} --workload block.txt --communicator communicator.yml"


def priced_servers(folder: Path) -> str:
    """The cluster of the worked study."""
    example = Path(__file__).resolve().parents[2] / "examples/study/cluster.yml"
    (folder / "cluster.yml").write_text(example.read_text())
    return "--cluster cluster.yml"


def fat_tree(folder: Path) -> str:
    """One flat fat tree, with no nodes below it."""
    (folder / "cluster.yml").write_text("network: [{topology: fat-tree, radix: 128}]\n")
    return "--cluster cluster.yml"
