import os
import socket
import sys
from types import SimpleNamespace

import pytest

from grub.errors import InputError
from sweeps import folder
from sweeps.cli import main
from sweeps.offline import stay_local
from sweeps.plan import plan_sweep
from sweeps.ray_session import ray_session
from sweeps.redaction import redact
from tests.sweeps.harness import GRID


def test_help_lists_studies_choices_and_keys(capsys, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/mine.yaml").write_text("description: My own question.")
    assert main(["--help", "--config-dir", str(tmp_path)]) == 0
    text = capsys.readouterr().out
    for words in ("adhoc", "My own question.", "grub_jvm_o", "lastfm_asia", "time_limit"):
        assert words in text


def test_a_dry_run_prints_the_plan(in_lab, capsys):
    assert main([*GRID, "--dry-run", "tracking_uri=http://ann:hunter2@127.0.0.1:1"]) == 0
    text = capsys.readouterr().out
    assert "3 configurations, 90 trials" in text and "algorithm.label=b seeds=30" in text
    assert "hunter2" not in text


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("sigam=2", "did you mean 'sigma'"),
        ("tracking_uri=htp://ann:hunter2@127.0.0.1", "tracking_uri must be"),
        ("ray_address=http://127.0.0.1:8265", "grub-cluster submit"),
        ("out=edges.csv", "not a folder"),
        ("out=paper", "holds a figures that no sweep wrote"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(in_lab, capsys, override, words):
    (in_lab.folder / "paper/figures").mkdir(parents=True)
    assert main([*GRID, override]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line and "hunter2" not in line
    assert not in_lab.out.exists() and not list(in_lab.folder.rglob("journal*"))


@pytest.mark.parametrize("name", ["sweep.json", "journal.jsonl"])
@pytest.mark.parametrize("text", ['{"method": "grid"}', "[1]"])
def test_a_users_file_with_one_of_our_names_does_not_make_a_folder_ours(in_lab, capsys, name, text):
    in_lab.out.mkdir()
    (in_lab.out / name).write_text(text)
    assert main([*GRID, "--dry-run"]) == 2
    assert f"holds a {name} that no sweep wrote" in capsys.readouterr().err
    with pytest.raises(InputError), folder.claimed(in_lab.out):
        pass


@pytest.mark.parametrize("journal", ["", '{"cr', '{"cr\n', '{"crc":"0123abcd",'])
def test_a_journal_makes_a_folder_ours_though_its_manifest_is_damaged(tmp_path, journal):
    (tmp_path / "sweep.json").write_text("{")
    (tmp_path / "journal.jsonl").write_text(journal)
    folder.check(tmp_path)


def test_a_ray_job_may_not_keep_its_results_in_a_local_store(in_lab, capsys, monkeypatch):
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    assert main(GRID) == 2
    assert "stranded" in capsys.readouterr().err and not in_lab.out.exists()


def test_a_cluster_that_is_not_there_is_refused(in_lab, capsys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert main([*GRID, f"ray_address=127.0.0.1:{deaf.getsockname()[1]}"]) == 2
    assert "cannot reach Ray" in capsys.readouterr().err


def test_a_local_ray_is_started_with_its_outbound_defaults_off(in_lab, tmp_path, monkeypatch):
    seen = {}
    stand_in = SimpleNamespace(
        init=lambda *_, **__: seen.update(os.environ, folder=os.getcwd()), shutdown=lambda: None
    )
    plan = plan_sweep(GRID)
    monkeypatch.setitem(sys.modules, "ray", stand_in)
    monkeypatch.setattr(os, "environ", {"HOME": "the-users-home"})
    stay_local()
    with ray_session(plan, tmp_path):
        assert os.environ["HOME"] == "the-users-home"
    assert seen["folder"] == str(tmp_path) != os.getcwd()  # the user's may hold a sweeps/
    assert seen["HOME"] == str(tmp_path) and (tmp_path / "ray_bootstrap_config.yaml").exists()
    assert seen["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == seen["RAY_USAGE_STATS_ENABLED"] == "0"
    assert seen["MLFLOW_DISABLE_TELEMETRY"] == "true" and seen["MLFLOW_MODEL_CATALOG_URI"] == ""
    assert seen["RAY_AUTH_MODE"] == "token" and len(seen["RAY_AUTH_TOKEN"]) == 64


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://ann:s3cret@db/runs",
        "http://ann:p@ss/s3cret@lab:5000",
        "tracking_uri='http://ann:my s3cret@lab:5000'",
        "must be like http://host:5000, not 'ann:s3cret@lab:5000'",
        "https://lab/?access_token=s3cret&page=2",
        "rejected the token from-s3cret-variable",
    ],
)
def test_secrets_are_hidden(text, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "from-s3cret-variable")
    assert "s3cret" not in redact(text) and "***" in redact(text)


def test_an_address_without_a_secret_is_shown():
    text = "http://lab:5000 has no job of ann@laptop"
    assert redact(text) == text
