"""Cells that run side by side on one machine."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

_held: list[FileLock] = []


def claim_gpu(folder: Path) -> None:
    """Makes the next GPU this worker's first, for as long as it lives. It must not have used CUDA yet."""
    import torch

    if _held or (gpus := torch.cuda.device_count()) < 2:
        return
    for number in count():
        with suppress(Timeout):
            (lock := FileLock(folder / f".worker-{number}.lock")).acquire(blocking=False)
            _held.append(lock)
            break
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(gpus)))).split(",")
    os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(visible[number % gpus :] + visible[: number % gpus])
