#!/usr/bin/env python3
"""Drives astra through --json: doubles the H100s until Llama 3 8B trains at a million tokens a second."""

import json
import subprocess
from typing import Any


def astra(*words: object) -> Any:
    """Runs a command and returns its result. Warnings and errors go to the terminal."""
    command = ["astra", *map(str, words), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


for npus in (32, 64, 128, 256):
    step = astra(
        *("simulate", "--workload", "llama3-8b", "--cluster", "dgx-h100", "--npus", npus),
        *("--global-batch", 512, "--seq-len", 8192),
    )
    rate = step["tokens_per_second"]
    print(f"{npus:4} NPUs: {rate:9,.0f} tokens/s, MFU {step['mfu']:.0%}")
    if rate >= 1e6:
        break
