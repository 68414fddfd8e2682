"""The project as users get it: installed from a wheel or a git URL, and run somewhere else."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in ("grub", "sweeps", "conf"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder


def install(what, folder):
    """Install into a new environment that borrows our dependencies but not our checkout."""
    venv.create(folder / "env", symlinks=True)
    (site,) = folder.glob("env/lib/python*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "env/bin/python"
    subprocess.run([*PIP, "--python", python, "install", "-I", *OFFLINE, what], check=True)

    def run(command, *arguments):
        unset = ("PYTHONPATH", "RAY_ADDRESS", "MLFLOW_TRACKING_URI")
        environment = {name: value for name, value in os.environ.items() if name not in unset}
        command = [folder / "env/bin" / command, *arguments]
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    assert run("python", "-c", "import sweeps.conf as c; print(c.__file__)").startswith(str(site))
    return run


def test_the_wheel_holds_every_file_and_runs_the_default_study(source, tmp_path):
    files = {
        str(path.relative_to(source)).replace("conf/", "sweeps/conf/", 1)
        for package in ("grub", "sweeps", "conf")
        for path in (source / package).rglob("*")
        if path.is_file()
    }
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("grub_bandits-*.whl")
    assert files <= set(zipfile.ZipFile(wheel).namelist())

    run = install(wheel, tmp_path)
    assert "report.html" in run("grub-sweep", "seeds=2")
    trials = pd.read_parquet(tmp_path / "runs/default/trials.parquet")
    assert trials["algorithm"].nunique() == 7
    assert trials.query("graph_error == 'none' and epsilon_factor == 2")["correct"].all()
    for command in ("grub-suggest", "grub-report", "grub-cluster", "grub-mlflow"):
        assert command in run(command, "--help")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_an_install_from_a_git_url_finds_its_studies(source, tmp_path):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    shutil.copy(ROOT / ".gitignore", source)
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Source"]):
        subprocess.run(["git", *command], cwd=source, check=True)
    run = install(f"git+{source.as_uri()}", tmp_path)
    assert "grub_jvm_o" in run("grub-sweep", "--dry-run")
