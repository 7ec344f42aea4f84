"""Sets up a user's own folder as a project that `dvc repro` runs."""

from pathlib import Path

from pronoun_parity.errors import require
from pronoun_parity.storage import atomic_file, check_writable, shipped_file

# DVC ignores the outputs of its stages by itself.
_IGNORED = ["/mlruns/", "/outputs/", "/report/", "/data/sweeps/", "/data/windows/", "/data/text/", "/data/vectors/"]
_IGNORED += ["/data/.lock", ".*.resume/", ".*.partial"]
_DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"


def initialise(folder: Path, *, overwrite: bool) -> list[str]:
    """Write a project's files and return their top-level names.

    Without `overwrite`, a file that differs from ours stops it before it writes anything.
    """
    check_writable(folder, is_folder=True)
    conf = shipped_file("conf")
    names = ["params.yaml", "dvc.yaml", *(str(path.relative_to(conf.parent)) for path in sorted(conf.rglob("*.yaml")))]
    contents = {name: shipped_file(name).read_bytes() for name in names}
    for name in names:
        check_writable(folder / name)
    theirs = [name for name in names if (folder / name).exists() and (folder / name).read_bytes() != contents[name]]
    require(
        overwrite or not theirs,
        f"{folder} has its own {', '.join(theirs)}. Choose a subfolder, or pass --overwrite to replace them.",
    )
    places = [folder.resolve(), *folder.resolve().parents]
    if not any((place / ".dvc").is_dir() for place in places):
        in_git = any((place / ".git").exists() for place in places)
        contents[".dvc/config"] = (_DVC_CONFIG if in_git else _DVC_CONFIG + "    no_scm = true\n").encode()
        contents[".dvc/.gitignore"] = b"/config.local\n/tmp\n/cache\n"
    ignore = folder / ".gitignore"
    ignored = ignore.read_bytes() if ignore.exists() else b""
    if more := [line.encode() for line in _IGNORED if line.encode() not in ignored.splitlines()]:
        contents[".gitignore"] = ignored + (b"" if ignored[-1:] in (b"", b"\n") else b"\n") + b"\n".join(more) + b"\n"
    for name, content in contents.items():
        with atomic_file(folder / name) as temporary:
            temporary.write_bytes(content)
    _make_inputs(folder / "dvc.yaml")
    return list(dict.fromkeys(Path(name).parts[0] for name in contents))


def _make_inputs(pipeline: Path) -> None:
    """Make an empty folder for each input that a stage has yet to write, since even `dvc repro --dry` hashes them."""
    from dvc.repo import Repo

    with Repo(str(pipeline.parent)) as repository:
        stages = repository.stage.load_file(str(pipeline.resolve()))
    for path in (Path(one.fs_path) for stage in stages for one in stage.deps):
        if not path.exists():
            path.mkdir(parents=True)
