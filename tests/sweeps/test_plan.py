import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import grub
from grub.errors import InputError
from sweeps import identity
from sweeps.bundle import pack, unpack
from sweeps.plan import plan_sweep
from sweeps.plugins import Plugins
from tests.sweeps.harness import GRID


def ids(*overrides):
    return set(plan_sweep([*GRID, *overrides]).seeds)


def test_identity_ignores_spelling_order_paths_and_sweep_keys(in_lab):
    shutil.copy("edges.csv", "renamed.csv")
    assert ids("rho=1") == ids(
        "rho=1.0,1", "+algorithm.label=c,a,b", "instance.edges=renamed.csv", "seeds=9", "out=b"
    )
    assert not ids("rho=1") & ids("rho=2")


@pytest.mark.parametrize(("file", "line"), [("edges.csv", "a,c\n"), ("scripted.py", "X = 1\n")])
def test_identity_follows_the_content_of_inputs_and_plug_ins(in_lab, file, line):
    before = ids()
    Path(file).write_text(Path(file).read_text() + line)
    assert not before & ids()


def test_identity_follows_the_library_and_what_it_stands_on(in_lab, tmp_path, monkeypatch):
    before = ids()
    shutil.copytree(
        Path(grub.__file__).parent, tmp_path / "grub", ignore=lambda *_: ["__pycache__"]
    )
    monkeypatch.setattr(grub, "__file__", str(tmp_path / "grub/__init__.py"))
    assert ids() == before
    (tmp_path / "grub/published/__init__.py").write_text("# edited")
    edited = ids()
    assert not edited & before
    monkeypatch.setattr(identity, "library_versions", lambda: {"numpy": "0"})
    assert not ids() & edited


def test_a_plug_in_brings_the_users_modules_that_it_imports(tmp_path):
    sources = {
        "kit/__init__.py": "",
        "kit/rule.py": "import numpy\nfrom . import near\ndef f():\n    import far",
        "kit/near.py": "from .rule import f",
        "kit/unused.py": "",
        "far.py": "import grub",
    }
    (tmp_path / "kit").mkdir()
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    plugins = Plugins([tmp_path])
    plugins.digests({"algorithm": {"_target_": "kit.rule.f"}})
    assert set(plugins.files) == set(sources) - {"kit/unused.py"}


def test_a_bundle_is_the_same_plan_without_the_original_files(in_lab, tmp_path):
    plan = plan_sweep([*GRID, "time_limit=5"])
    pack(plan, tmp_path / "bundle")
    for name in ("edges.csv", "means.csv", "scripted.py"):
        Path(name).unlink()
    again = unpack(tmp_path / "bundle")
    assert (again.configurations, again.name) == (plan.configurations, "out")
    assert again.request.options.time_limit == 5


def test_the_name_of_a_sweep_does_not_depend_on_the_current_folder(in_lab):
    spellings = ["runs/a", "./runs/a/", f"'{in_lab.folder}/runs/a'"]
    assert {plan_sweep([*GRID, f"out={out}"]).name for out in spellings} == {"runs/a"}


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("delta=2", "delta must be"),
        ("instance.means=absent.csv", "absent.csv"),
        ("instance.means=", "instance.means is empty"),
        ("algorithm._target_=absent.Thing", "absent"),
        ("+seed=3", "column of the results"),
    ],
)
def test_a_bad_value_is_refused(in_lab, override, words):
    with pytest.raises(InputError, match=words):
        ids(override)


def test_an_input_may_be_named_from_the_home_folder(in_lab, monkeypatch):
    monkeypatch.setenv("HOME", str(in_lab.folder))
    assert ids("instance.edges='~/edges.csv'") == ids()


@pytest.mark.parametrize(
    ("module", "source"), [("on_import", "\n1 / 0"), ("on_call", "def make(rng):\n    1 / 0")]
)
def test_a_plug_in_that_raises_is_refused_with_its_line(in_lab, module, source):
    Path(f"{module}.py").write_text(source)
    with pytest.raises(InputError, match=f"{module}.py, line 2: ZeroDivisionError"):
        plan_sweep(["study=adhoc", "instance=custom", f"instance._target_={module}.make"])


def test_planning_loads_neither_ray_nor_mlflow(in_lab):
    script = (
        f"import sys; from sweeps.cli import main; assert main({[*GRID, '--dry-run']}) == 0;"
        "assert not {'ray', 'mlflow', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert not in_lab.out.exists()
