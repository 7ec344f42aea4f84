"""Puts the package in this distribution. In a clone it lies one folder up, and in an sdist here."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Each source, with its place in a wheel.
_PLACES = {
    "src/pronoun_parity": "pronoun_parity",
    "LICENSE": "pronoun_parity/LICENSE",
    **{name: f"pronoun_parity/_project/{name}" for name in ("conf", "params.yaml", "dvc.yaml")},
}


class Package(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        here = Path(self.root)
        top = here if (here / "src").is_dir() else here.parent
        for source, place in _PLACES.items():
            build_data["force_include"][str(top / source)] = place if self.target_name == "wheel" else source
