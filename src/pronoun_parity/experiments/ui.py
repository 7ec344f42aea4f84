"""`parity ui`."""

import subprocess
import sys

from pronoun_parity.experiments.tracking import existing_uri


def serve(port: int) -> int:
    """MLflow's own interface, on loopback."""
    uri = existing_uri()
    if uri.startswith(("http://", "https://")):
        print(f"Runs are tracked at {uri}")
        return 0
    print(f"Open http://127.0.0.1:{port}", flush=True)
    options = ["--backend-store-uri", uri, "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    return subprocess.call([sys.executable, "-m", "mlflow", "ui", *options])
