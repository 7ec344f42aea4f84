"""One rank of a job on several devices: `python -m pronoun_parity.training.worker JOB FOLDER`."""

import json
import os
import pickle
import sys
import threading
from pathlib import Path

import torch.distributed

from pronoun_parity.errors import explain
from pronoun_parity.training.callbacks import DivergedError
from pronoun_parity.training.job import train
from pronoun_parity.training.launching import MESSAGE_MARK


def _tell_parent(**message: object) -> None:
    # One write, because the ranks share the pipe.
    os.write(sys.stdout.fileno(), f"\n{MESSAGE_MARK}{json.dumps(message)}\n".encode())


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(job_path: str, folder: str) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    job = pickle.loads(Path(job_path).read_bytes())
    try:
        trained = train(job, lambda update, metrics: _tell_parent(update=update, metrics=metrics), Path(folder))
        if torch.distributed.get_rank() == 0:
            trained.export(Path(folder))
        torch.distributed.destroy_process_group()
    except Exception as error:
        if not (message := explain(error)):
            raise
        _tell_parent(error=message, diverged=isinstance(error, DivergedError))
        os._exit(2)


if __name__ == "__main__":
    main(*sys.argv[1:])
