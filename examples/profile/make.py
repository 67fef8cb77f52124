#!/usr/bin/env python3
"""Writes the example profile: two steps of a made-up data-parallel job on four GPUs.

No GPU ran it. The events follow what torch.profiler writes, and the times follow the rules below.
"""

import json
from pathlib import Path

RANKS = 4
LAYERS = 4
GRADIENTS = [8_000_000, 32_000_000, 32_000_000, 64_000_000]  # Floats in each layer.
BUS_BYTES_PER_US = 250_000
COMPUTE, NCCL = 7, 20


class Rank:
    """One process: the clock of its host, and the time at which each stream is free."""

    def __init__(self, rank):
        self.rank, self.events, self.calls = rank, [], 0
        self.host, self.thread = 1000 + 40 * rank, 1
        self.free = {COMPUTE: 0, NCCL: 0}

    def event(self, category, name, thread, start, length, args):
        process = self.rank if category == "kernel" else 100 + self.rank
        where = {"pid": process, "tid": thread, "ts": start, "dur": length}
        self.events.append({"ph": "X", "cat": category, "name": name, **where, "args": args})

    def call(self, name, length=5):
        self.calls += 1
        self.event(
            "cuda_runtime", name, self.thread, self.host, length, {"correlation": self.calls}
        )
        self.host += length

    def kernel(self, name, stream, start, end, args):
        where = {"device": self.rank, "stream": stream, "correlation": self.calls}
        self.event("kernel", name, stream, start, end - start, {**where, **args})
        self.free[stream] = end

    def compute(self, operator, kernel, length, after=0):
        self.event("cpu_op", operator, self.thread, self.host, 50, {})
        self.host += 45
        self.call("cudaLaunchKernel")
        start = max(self.host + 3, self.free[COMPUTE] + 1, after + 1)
        slowed = length * (100 + self.rank) // 100
        self.kernel(kernel, COMPUTE, start, start + slowed, {})


def all_reduce(ranks, floats):
    """Each rank starts once its gradients are there, and all end together after the last."""
    args = {
        "Collective name": "allreduce",
        "In msg nelems": floats,
        "Out msg nelems": floats,
        "dtype": "Float",
        "Group size": RANKS,
        "Process Group Name": "0",
        "Process Group Ranks": str(list(range(RANKS))),
    }
    for rank in ranks:
        rank.event("cpu_op", "record_param_comms", rank.thread, rank.host, 10, args)
        rank.call("cudaStreamWaitEvent")
        rank.call("cudaLaunchKernel")
    starts = [max(rank.host, *rank.free.values()) + 3 for rank in ranks]
    end = max(starts) + 30 + 4 * floats * 2 * (RANKS - 1) // RANKS // BUS_BYTES_PER_US
    for rank, start in zip(ranks, starts):
        rank.kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", NCCL, start, end, args)


def step(ranks, number):
    starts = [rank.host for rank in ranks]
    for rank in ranks:
        for _ in range(LAYERS):
            rank.compute("aten::linear", "gemm_forward", 900)
        rank.host, rank.thread = rank.host + 150, 2  # The backward pass has its own thread.
    for floats in GRADIENTS:
        for rank in ranks:
            rank.compute("AddmmBackward0", "gemm_backward", 1800)
        all_reduce(ranks, floats)
    for rank, start in zip(ranks, starts):
        for _ in GRADIENTS:
            rank.call("cudaStreamWaitEvent")
        rank.host, rank.thread = rank.host + 150, 1
        rank.compute("aten::_fused_adam_", "fused_adam", 700, after=rank.free[NCCL])
        rank.call("cudaStreamSynchronize", rank.free[COMPUTE] + 5 - rank.host)  # loss.item()
        rank.host += 200
        rank.event("user_annotation", f"ProfilerStep#{number}", 1, start, rank.host - start, {})


def main():
    ranks = [Rank(rank) for rank in range(RANKS)]
    for number in (2, 3):
        step(ranks, number)
    for rank in ranks:
        header = {
            "schemaVersion": 1,
            "deviceProperties": [{"id": rank.rank, "name": "NVIDIA H100 80GB HBM3"}],
            "distributedInfo": {"backend": "nccl", "rank": rank.rank, "world_size": RANKS},
        }
        events = ",\n".join(json.dumps(event) for event in rank.events)
        text = f'{json.dumps(header)[:-1]}, "traceEvents": [\n{events}\n]}}\n'
        (Path(__file__).parent / f"rank{rank.rank}.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
