"""How far synthesised collectives are from their bound on uneven fabrics.

docs/models/synthesis-trees.md quotes the result.

Usage: uneven_fabrics.py ASTRA [FLAG...]
"""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

FABRICS = 20
KINDS = ("all-gather", "reduce-scatter", "all-reduce", "all-to-all", "broadcast")
Cable = tuple[object, object, float, float]  # Two ends, GB/s and microseconds.


def cables_of(draw: random.Random, servers: int) -> Iterator[Cable]:
    """Yield nodes of unlike sizes and speeds, under leaves and spines of unlike speeds."""
    leaves = [f"leaf{leaf}" for leaf in range(draw.randint(2, 3))]
    for spine in range(draw.randint(1, 3)):
        for leaf in leaves:
            yield leaf, f"spine{spine}", draw.choice((25, 50, 100)), 1
    first = 0
    for server in range(servers):
        size, inside = draw.randint(4, 8), draw.choice(("switch", "switch", "ring", "both"))
        fast, nic = draw.choice((75, 150, 300)), draw.choice((12.5, 25, 50))
        for place in range(size):
            if inside != "ring":
                yield first + place, f"nv{server}", fast, 0.2
            if inside != "switch":
                yield first + place, first + (place + 1) % size, draw.choice((25, 50, 75)), 0.5
            if place == 0 or draw.random() < 7 / 8:
                yield first + place, draw.choice(leaves), nic, 1
        first += size


def cluster_of(seed: int) -> str:
    """Return a cluster file. In every fourth, the nodes' switches reduce."""
    cables = list(cables_of(random.Random(seed), 2 + seed % 7))
    switches = sorted({end for cable in cables for end in cable[:2] if isinstance(end, str)})
    links = [
        {"ends": [one, other], "bandwidth": f"{rate} GB/s", "latency": f"{latency} us"}
        for one, other, rate, latency in cables
    ]
    reducing = [name for name in switches if name.startswith("nv") and seed % 4 == 3]
    graph = {"switches": switches, "links": links, "in_network_reduction": reducing}
    return json.dumps({"version": 1, "npu": "h100-sxm", "network": [graph]})


def main(astra: str, *flags: str) -> None:
    print("| Fabric | NPUs |", " | ".join(KINDS), "|")
    with tempfile.TemporaryDirectory() as folder:
        cluster = Path(folder) / "fabric.yml"
        for seed in range(FABRICS):
            cluster.write_text(cluster_of(seed))
            cells = []
            for kind in KINDS:
                words = [astra, "synthesize", kind, "--size", "1GiB", "--cluster", str(cluster)]
                result = json.loads(subprocess.check_output([*words, *flags, "--json"]))
                bound = result["lower_bound_ns"]
                gap = result["simulated_time_ns"] / bound - 1
                cells.append(f"{gap:.2%} ({result['best_builtin_time_ns'] / bound:.2f}x)")
            print(f"| {seed} | {result['npus']} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
