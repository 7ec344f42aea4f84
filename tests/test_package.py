"""The package as users get it: installed in a new environment, and run in an empty folder."""

import ast
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from guarding import closed_port
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import PYTHIA, ROOT, answer, free_port, run, started, wait_for

from pronoun_parity.version import VERSION

# What is added to each of the README's examples, to make it small.
SMALL = {
    "adapt": "--corpus {corpus} --max-tokens 1000 --measures consistency --names 1",
    "evaluate": "--measures consistency,perplexity --ordinary-text {corpus} --names 1",
    "train": "corpus={corpus} max_tokens=1024 evaluation.measures=consistency evaluation.names=1",
    "embed": "corpus={corpus} word2vec.dimensions=8",
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What a commit of the working tree would hold."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run(
        "bash",
        "-c",
        "git init -q && git add . && git -c user.name=a -c user.email=a@a.example commit -qm a",
        cwd=folder,
    )
    return folder


def install(source, folder):
    """The dependencies are borrowed from this environment, which saves gigabytes. A test below checks their list."""
    venv.create(folder)
    python = folder / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", source)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert Path(run(python, "-c", "import pronoun_parity as p; print(p.__file__)")).is_relative_to(folder)
    assert (packages / "pronoun_parity/py.typed").exists()
    return python


def installed_files(python):
    (package,) = python.parents[1].glob("lib/*/site-packages/pronoun_parity")
    files = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(package): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    built = tmp_path_factory.mktemp("built")
    run(sys.executable, "-m", "build", "--outdir", built, repository)
    return install(*built.glob("*.whl"), built / "environment")


def test_the_readmes_examples_run_from_a_wheel_built_from_the_sdist(from_wheel, models, corpus_file):
    examples = re.search(r"## Quick examples.*?```sh\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S)
    outputs = {}
    for line in examples[1].splitlines():
        name = re.search(r"parity (\w+)", line)[1]
        command = line.partition("#")[0].replace(PYTHIA, str(models.untied))
        command += f" {SMALL.get(name, '').format(corpus=corpus_file)}"
        outputs[name] = run("bash", "-c", command, python=from_wheel)
    assert outputs.keys() >= {"adapt", "evaluate", "rewrite", "audit", "train", "embed", "report", "init"}
    assert outputs["rewrite"] == "They sing, and their friends thank them.\n"
    page = Path(outputs["report"].strip()).read_text(encoding="utf-8")
    assert "untied_ptp_lexical_split10_seed0" in page and "people.txt, with 2 seed(s)" in page
    assert Path("my-study/dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text()


def test_installs_from_a_git_url(repository, from_wheel, tmp_path_factory):
    python = install(f"git+{repository.as_uri()}", tmp_path_factory.mktemp("environment"))
    assert "dimensions: 300" in run("parity", "embed", "--show-config", python=python)
    assert installed_files(python) == installed_files(from_wheel)  # so every command works as it does from the wheel


def test_the_small_distribution_is_the_same_package(repository, from_wheel, tmp_path_factory):
    built = tmp_path_factory.mktemp("built")
    run(sys.executable, "-m", "build", "--outdir", built, repository / "skinny")
    files = installed_files(install(*built.glob("*.whl"), built / "environment"))
    assert files.pop(Path("LICENSE")) and files == installed_files(from_wheel)
    full, small = (tomllib.loads((ROOT / name / "pyproject.toml").read_text())["project"] for name in (".", "skinny"))
    assert set(small["dependencies"]) < set(full["dependencies"])
    assert small["version"] == full["version"] == VERSION


def test_the_small_distribution_works_with_the_newest_libraries(repository, tmp_path_factory):
    """It is installed with all that it needs, and without the constraints file."""
    venv.create(folder := tmp_path_factory.mktemp("small"))
    python = folder / "bin/python"
    source = f"git+{repository.as_uri()}#subdirectory=skinny"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", source)
    assert sum(path.stat().st_size for path in folder.glob("lib/**/*") if path.is_file()) < 400e6
    page = "Robin Lindqvist is new. He runs the lab.\n"
    wanted = page.replace("He runs", "They run")
    assert run("parity", "check", "--person", "Robin Lindqvist=they", "--fix", input=page, python=python) == wanted
    assert run("parity", "rewrite", "--to", "they", input=page, python=python) == wanted
    Path("log.jsonl").write_text('{"messages": [{"role": "assistant", "content": "Hello."}]}\n' * 2)
    assert "0 of 2" in run("parity", "check", "log.jsonl", "--html", "page.html", python=python)
    with closed_port() as upstream:
        command = [folder / "bin/parity", "guard", f"http://127.0.0.1:{upstream}/v1", "--port", port := free_port()]
        with started(*command) as process:
            assert "ok" in wait_for(lambda: answer(f"http://127.0.0.1:{port}/health"), process)
    refusal = subprocess.run([folder / "bin/parity", "adapt", "a", "-o", "b"], capture_output=True, text=True)
    assert refusal.returncode == 2 and "pip install" in refusal.stderr and refusal.stderr.count("\n") == 1


def test_every_library_that_we_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"]}
    imported = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            imported |= {alias.name for alias in node.names} if isinstance(node, ast.Import) else set()
            imported |= {node.module} if isinstance(node, ast.ImportFrom) else set()
    libraries = {name.partition(".")[0] for name in imported} - {*sys.stdlib_module_names, "pronoun_parity"}
    owners = packages_distributions()
    undeclared = {name for name in libraries if not declared & set(map(canonicalize_name, owners.get(name, ())))}
    assert undeclared == {"datatrove", "litellm"}  # extras


def test_the_manuals_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
