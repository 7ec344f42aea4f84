"""One rank of a job on several devices: `python -m pronoun_parity.workflows.worker JOB FOLDER`."""

import json
import pickle
import sys
from pathlib import Path

import torch.distributed

from pronoun_parity.errors import ParityError
from pronoun_parity.workflows.finetune import MESSAGE_MARK, train


def _tell_parent(**message: object) -> None:
    print(MESSAGE_MARK + json.dumps(message), flush=True)


def main(job_path: str, folder: str) -> None:
    job = pickle.loads(Path(job_path).read_bytes())
    try:
        trained = train(job, lambda update, metrics: _tell_parent(update=update, metrics=metrics))
        if torch.distributed.get_rank() == 0:
            trained.save(Path(folder))
    except ParityError as error:
        _tell_parent(error=str(error))
        sys.exit(2)


if __name__ == "__main__":
    main(*sys.argv[1:])
