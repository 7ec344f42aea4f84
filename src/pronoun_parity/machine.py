"""The machine that we run on."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple


class Rank(NamedTuple):
    number: int
    devices: int  # of each node
    nodes: int


def torchrun() -> Rank | None:
    """Return this process's rank if torchrun started it with others, or else None."""
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ["WORLD_SIZE"] == "1":
        return None
    number, devices, ranks = (int(os.environ[name]) for name in ("RANK", "LOCAL_WORLD_SIZE", "WORLD_SIZE"))
    return Rank(number, devices, ranks // devices)


def cores() -> int:
    """Return how many cores this process may use, which on a cluster is not all of them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads() -> int:
    """Return how many threads to use: the first number of OMP_NUM_THREADS, or else one for each core."""
    first = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return (first.isdecimal() and int(first)) or cores()


def use_huge_pages() -> None:
    """Have PyTorch use huge pages, or each fresh CPU tensor costs a fault every 4 KB. Call it before the import."""
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def nvidia_driver() -> str | None:
    """Return the version of NVIDIA's driver, or None if this machine has no such GPU."""
    try:
        query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
        return subprocess.run(query, capture_output=True, text=True, check=True, timeout=10).stdout.split()[0]
    except (OSError, IndexError, subprocess.SubprocessError):
        return None
