import json
import os
import subprocess
import sys
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from grub.errors import TooLargeError
from sweeps import identity
from sweeps.cluster import parcel, requirements
from sweeps.cluster.cli import main
from sweeps.cluster.driver import Ticket
from sweeps.plan import plan_sweep
from tests.sweeps.harness import GRID

ACCESS = {"MLFLOW_TRACKING_URI": "http://ann:hunter2@localhost:1"}


def make(folder, needs=()):
    plan = plan_sweep([*GRID, f"tracking_uri='{ACCESS['MLFLOW_TRACKING_URI']}'"])
    return parcel.make_parcel(plan, Ticket("job", "key", list(needs), "1", 1), ACCESS, folder)


def test_it_holds_the_plans_files_and_one_private_file_of_secrets(in_lab, tmp_path):
    (in_lab.folder / "diary.py").write_text("")
    with zipfile.ZipFile(make(tmp_path).archive) as archive:
        entries = {entry.filename.rpartition("/")[2]: entry for entry in archive.infolist()}
        secret = [name for name, entry in entries.items() if b"hunter2" in archive.read(entry)]
        assert json.loads(archive.read("access.json")) == ACCESS
    own = {"job.json", "access.json", "plan.json", "sitecustomize.py"}
    assert set(entries) == own | {"edges.csv", "means.csv", "scripted.py"}
    assert secret == ["access.json"] and entries["access.json"].external_attr >> 16 == 0o100600
    assert (tmp_path / "sweeps/conf/study/default.yaml").exists()
    assert (tmp_path / "sweeps/report/page.html").exists()
    assert not list(tmp_path.glob("grub/**/*.pyc"))


def test_files_past_rays_limit_are_refused(in_lab, tmp_path, monkeypatch):
    monkeypatch.setattr(parcel, "MAX_BYTES", 1000)
    with pytest.raises(TooLargeError, match="ray_address=auto"):
        make(tmp_path)


def test_a_cluster_that_lacks_a_package_says_so_in_one_line(in_lab, tmp_path):
    make(tmp_path, needs=["numpy==1.0", "absent-package>=2", "scipy"])
    ended = subprocess.run(
        parcel.ENTRYPOINT,
        shell=True,
        cwd=tmp_path / "job",
        env={"PYTHONPATH": str(tmp_path), "GRUB_PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    (line,) = ended.stderr.splitlines()
    assert ended.returncode == 2 and "--install" in line and "scipy" not in line
    assert f"numpy==1.0 (it has {metadata.version('numpy')}), absent-package>=2" in line


def test_the_entrypoint_needs_no_dependency_to_check_for_them():
    code = "import sys, sweeps.cluster.driver; print(*{m.split('.')[0] for m in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "grub", "hydra", "mlflow", "pandas", "tqdm", "rich"} & set(loaded)


def test_the_site_hook_names_python_and_runs_the_one_that_it_hides(in_lab, tmp_path):
    make(tmp_path)
    (in_lab.folder / "sitecustomize.py").write_text("print('theirs')")
    path = os.pathsep.join([str(tmp_path / "job"), str(in_lab.folder)])
    words = [sys.executable, "-c", "import os; print(os.environ['GRUB_PYTHON'])"]
    said = subprocess.check_output(words, env={"PYTHONPATH": path}, text=True)
    assert said.splitlines() == ["theirs", sys.executable]


def test_pins_are_the_installed_versions_of_all_that_a_sweep_needs():
    pins = requirements.pins()
    names = {Requirement(pin).name for pin in pins}
    assert {*identity.LIBRARIES, "llvmlite", "omegaconf", "aiohttp"} <= names  # also via extras
    assert not names & {"pytest", "ruff", "grub-bandits"}
    assert all("==" in pin for pin in pins) and not requirements.unmet(pins)


def test_a_dry_run_lists_what_would_leave_the_machine(in_lab, capsys):
    assert main(["submit", *GRID[:3], "--dry-run", *GRID[3:]]) == 0
    out = capsys.readouterr().out
    assert all(str(in_lab.folder / name) in out for name in ("scripted.py", "edges.csv"))
