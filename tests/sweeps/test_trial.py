import json
import subprocess
import sys

import numba
import numpy as np
import pyarrow as pa
import pytest

import grub
from grub import InputError, TooLargeError
from sweeps import trial
from sweeps.columns import MEASURED, RESULTS
from sweeps.instances import catalog, load, meter
from tests.sweeps.instances.configs import CONF, trial_config

SMALL = {"clusters": 3, "size": 4}
SET_BY_RUNNER = {"config_id", "seed", "node", "error"}


class Probe(grub.Algorithm):
    """Pulls arm 0, reports what it was told, and can hold memory."""

    def __init__(self, graph, settings, rng, megabytes=0):
        super().__init__(graph, settings, rng)
        self.held = np.ones(megabytes * 2**17)

    def select(self, limit):
        return 0, limit

    def update(self, arm, count, total):
        pass

    def recommend(self):
        return 0

    def estimates(self):
        return grub.Estimates(*np.ones((4, self.graph.n_arms)))

    def diagnostics(self):
        return {**vars(self.settings), "edges": np.int64(self.graph.n_edges)}


def probe(megabytes=0, **arguments):
    options = {"_target_": f"{__name__}.Probe", "megabytes": megabytes}
    row = trial.run_trial(trial_config("custom", options=options, **arguments), 0)
    return row, json.loads(row["diagnostics"])


def outcome(config, seed):
    return {k: v for k, v in trial.run_trial(config, seed).items() if k not in MEASURED}


def test_every_algorithm_has_a_config_file():
    found = {file.name for file in (CONF / "algorithm").iterdir()}
    assert found == {f"{name}.yaml" for name in trial.ALGORITHMS}


@pytest.mark.parametrize("algorithm", [name for name in trial.ALGORITHMS if "custom" not in name])
def test_every_algorithm_finds_the_best_arm_of_an_easy_instance(algorithm):
    config = trial_config(algorithm, keys=SMALL, sigma=0.01, budget=150)
    assert trial.check(config) > 0
    row = trial.run_trial(config, 0)
    assert row["arm"] == str(load("clusters", **SMALL).means.argmax())
    assert (row["correct"], row["gap"]) == (True, 0)
    assert 0 < row["setup_seconds"] < row["seconds"]
    assert (row["epsilon_refuted"] is None) == (algorithm not in ("grub_pooled", "unlucky_sampler"))
    stored = pa.Table.from_pylist([row], pa.schema(RESULTS)).to_pylist()[0]
    assert {key: stored[key] for key in row} == row


def test_a_trial_is_the_simulation_of_its_instance():
    row = trial.run_trial(trial_config("grub_mvm", "karate", zeta=0.1, rho=3.0, repeats=True), 0)
    instance = load("karate")
    settings = {"zeta": 0.1, "rho": 3.0, "epsilon": 2 * instance.energy}
    run = grub.simulate(instance.graph, instance.means, algorithm="grub_mvm", **settings)
    assert (row["pulls"], row["arm"], row["rho_used"]) == (run.result.pulls, str(run.result.arm), 3)
    assert (row["n_arms"], row["n_edges"], row["n_components"]) == (34, 78, 1)
    picture = json.loads(row["picture"])
    assert picture["labels"][picture["chosen"]] == row["arm"]
    assert (picture["pulls"], picture["means"]) == (run.counts.tolist(), instance.means.tolist())
    assert len(picture["edges"]) == 78


def test_a_result_depends_on_config_and_seed_alone():
    config = trial_config("grub_pooled", keys=SMALL, graph_error="rewire", graph_error_fraction=0.3)
    forwards = [outcome(config, seed) for seed in range(3)]
    catalog._kept.clear()
    assert [outcome(config, seed) for seed in (2, 1, 0)] == forwards[::-1]
    assert len({row["energy_seen"] for row in forwards}) == 3
    assert [row["picture"] is None for row in forwards] == [False, True, True]
    other = outcome(config | {"algorithm": {"name": "top_two"}}, 1)
    assert other["energy_seen"] == forwards[1]["energy_seen"]


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ({}, lambda row: 2 * 0.5),
        ({"epsilon_factor": 0.01}, lambda row: 0.005),
        ({"epsilon_graph": "seen"}, lambda row: 2 * row["energy_seen"]),
        ({"epsilon": 7, "epsilon_graph": "seen"}, lambda row: 7),
        ({"epsilon": 0}, lambda row: 0),
        ({"epsilon": "unknown"}, lambda row: None),
    ],
)
def test_the_epsilon_that_the_learner_is_told(top, expected):
    row, told = probe(keys={"energy": 0.5}, graph_error="add", graph_error_fraction=0.2, **top)
    assert row["energy"] == pytest.approx(0.5)
    assert row["energy_seen"] > 1
    assert row["epsilon_told"] == told["epsilon"] == pytest.approx(expected(row))
    assert row["n_edges"] == told["edges"] == 540


@pytest.mark.parametrize("epsilon_graph", ["original", "seen"])
def test_a_tight_epsilon_stays_valid_after_sparsifying(epsilon_graph):
    keys = {"clusters": 2, "size": 100, "energy": 1.0}
    row, told = probe(keys=keys, sparsify=0.7, epsilon_factor=1, epsilon_graph=epsilon_graph)
    assert row["edges_kept"] == told["edges"] / 9900 < 0.6
    assert 0 < row["eta"] <= 0.7
    assert row["energy_seen"] != pytest.approx(1)
    assert row["energy_seen"] <= told["epsilon"] <= 1 + row["eta"] + 1e-9


def test_theory_fills_its_columns_only_when_asked():
    config = trial_config("grub_mvm", keys=SMALL | {"means_kind": "constant"}, epsilon=1e-4)
    assert "limit_pulls" not in trial.run_trial(config, 0)
    row = trial.run_trial(config | {"theory": True}, 0)
    assert row.keys() == RESULTS.keys() - SET_BY_RUNNER
    assert row["resistance_diameter"] == pytest.approx(2 / 4)
    assert row["limit_pulls"] < row["limit_pulls_no_graph"]
    assert row["necessary_pulls"] < row["pulls"] < row["sufficient_pulls"]


@pytest.mark.skipif(meter.reset_peak() is None, reason="needs Linux's high-water mark")
def test_peak_memory_is_that_of_the_trial_alone():
    peaks = [probe(megabytes)[0]["peak_bytes"] / 2**20 for megabytes in (60, 10, 10, 0)]
    assert peaks == pytest.approx([60, 10, 10, 0], abs=4)


def test_the_clock_leaves_out_compilation(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(meter.time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(numba.core.event, "timer", lambda: now[0])

    def slow_to_compile():
        pass

    @numba.extending.overload(slow_to_compile)
    def compile_it():
        now[0] += 100
        return lambda: None

    with meter.stopwatch() as watch:
        numba.njit(lambda: slow_to_compile())()
        now[0] += 1
        assert (now[0] > 100, watch.seconds()) == (True, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"epsilon": "unkown"}, "epsilon must be a number of at least 0, unknown, or null"),
        ({"epsilon_factor": -1}, "epsilon_factor must be"),
        ({"epsilon_graph": "true"}, "choose from original, seen"),
        ({"graph_error": "rewired"}, "did you mean 'rewire'"),
        ({"graph_error_fraction": 2}, "graph_error_fraction must be"),
        ({"sparsify": 1}, "sparsify must be"),
        ({"delta": 0}, "delta must be"),
        ({"repeats": "yes"}, "repeats must be true or false"),
        ({"theory": 1}, "theory must be true or false"),
        ({"noise": "poisson"}, "unknown noise"),
        ({"noise": "bernoulli", "keys": {"top": 2}}, "means from 0 to 1"),
        ({"instance": "path", "keys": {"energy": 0.01}}, "needs an energy of at least"),
        ({"algorithm": "grub_mvm", "epsilon": "unknown"}, "epsilon|ε"),
        ({"algorithm": "grub_pooled", "options": {"gaurd": True}}, "did you mean 'guard'"),
        ({"algorithm": "custom"}, "algorithm._target_ must name"),
        ({"algorithm": "custom", "options": {"_target_": "json.nothing"}}, "cannot import"),
        ({"algorithm": "custom", "options": {"_target_": "json.loads"}}, r"\(graph, settings, rng"),
        ({"algorithm": "custom_rule", "options": {"_target_": "json.dump"}}, r"dump\(view\)"),
    ],
)
def test_check_refuses_bad_values(arguments, message):
    with pytest.raises(InputError, match=message):
        trial.check(trial_config(**arguments))


@pytest.mark.parametrize("arguments", [{"algorithm": "grub_jvm_o"}, {"theory": True}])
def test_what_cannot_fit_is_refused_without_building_the_graph(arguments, monkeypatch):
    monkeypatch.delattr(catalog.Recipe, "build")
    million = {"instance": "communities", "keys": {"clusters": 1000, "size": 1000}}
    assert 2**29 < trial.check(trial_config("grub_pooled", **million)) < 8 * 2**30
    with pytest.raises(TooLargeError):
        trial.check(trial_config(**million, **arguments))


def test_importing_it_is_light():
    heavy = "{'mlflow', 'matplotlib', 'hydra', 'ray', 'pandas'}"
    code = f"import sys, sweeps.trial; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
