"""Runs a fine-tuning job on one device, on several, or on the ranks that torchrun started."""

import json
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

import psutil
import torch.distributed

from pronoun_parity.errors import MEMORY_REMEDY, ParityError, explain, first_line
from pronoun_parity.machine import torchrun
from pronoun_parity.progress import note
from pronoun_parity.storage import check_destination
from pronoun_parity.training.callbacks import DivergedError, Logger
from pronoun_parity.training.job import Job, train

MESSAGE_MARK = "parity-worker:"
# The other ranks wait while the first prepares a corpus or evaluates.
_LONGEST_WAIT = timedelta(days=7)


def launch(job: Job, folder: Path, log: Logger) -> None:
    """Trains and writes the checkpoint. Called again after a kill, it resumes."""
    check_destination(folder, "checkpoint", overwrite=True)
    if job.settings.hardware.ranks == 1 or not job.settings.regime_class.trains:
        train(job, log, folder).export(folder)
    elif torchrun():
        _share((job, folder))
        try:
            train(job, log, folder).export(folder)
        except DivergedError:  # every rank sees this one, so the sweep can go on
            raise
        except Exception as error:  # the others would wait for this rank for ever
            note(f"Error: {explain(error) or first_line(error)}")
            sys.exit(2)
    else:
        _run_worker(job, folder, log)


@contextmanager
def leading() -> Iterator[None]:
    """Lead torchrun's other ranks inside this block: the first alone runs Hydra and MLflow, and hands out jobs."""
    _orders()
    try:
        yield
    except ParityError:
        _share(None)
        raise
    _share(None)
    torch.distributed.destroy_process_group()


def follow() -> None:
    """Train each job that the first rank hands out, on one of torchrun's other ranks."""
    while order := _share(None):
        job, folder = order
        with suppress(DivergedError):
            train(job, None, folder)
    torch.distributed.destroy_process_group()


@cache
def _orders() -> Any:
    torch.distributed.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
    return torch.distributed.new_group(backend="gloo", timeout=_LONGEST_WAIT)


def _share(order: tuple[Job, Path] | None) -> tuple[Job, Path] | None:
    """Broadcast the first rank's order to every rank, and return it."""
    orders = [order]
    torch.distributed.broadcast_object_list(orders, src=0, group=_orders())
    return orders[0]


def _run_worker(job: Job, folder: Path, log: Logger) -> None:
    """Train in a worker process, and pass on its metrics and errors.

    Lightning starts other ranks by running the command line again, which under Hydra would replay the sweep.
    """
    failures: list[ParityError] = []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "job.pickle"
        path.write_bytes(pickle.dumps(job))
        command = [sys.executable, "-m", "pronoun_parity.training.worker", str(path), str(folder)]
        # The worker ends when its standard input does, even if this process is killed.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:
            # If the first rank dies, the others must not wait for it.
            threading.Thread(target=_hang_up_after, args=(worker,), daemon=True).start()
            try:
                for message in _messages(worker):
                    if "error" in message:
                        failures.append((DivergedError if message["diverged"] else ParityError)(message["error"]))
                    else:
                        log(message["update"], message["metrics"])
                worker.wait()
            except BaseException:
                _kill_tree(worker.pid)
                raise
    if worker.returncode:
        died = f"A training process died. If it left no message above, it ran out of memory. {MEMORY_REMEDY}"
        raise failures[0] if failures else ParityError(died)


def _hang_up_after(worker: "subprocess.Popen[str]") -> None:
    worker.wait()
    assert worker.stdin
    worker.stdin.close()


def _messages(worker: "subprocess.Popen[str]") -> Iterator[dict[str, Any]]:
    lines = (line for line in worker.stdout or () if line.startswith(MESSAGE_MARK))
    return (json.loads(line.removeprefix(MESSAGE_MARK)) for line in lines)


def _kill_tree(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
