from typing import Annotated

from typer import Exit, Option


def ui(port: Annotated[int, Option(min=1, max=65535, help="On 127.0.0.1.")] = 5000) -> None:
    """Open this folder's runs in MLflow.

    \b
    Example:
      parity ui --port 5001
    """
    from pronoun_parity.experiments.ui import serve

    raise Exit(serve(port))
