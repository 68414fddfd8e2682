"""The studies in conf/study are valid, and their instances show what they are meant to."""

from pathlib import Path

import numpy as np
import pytest

from sweeps import trial
from sweeps.instances.datasets import DATA_SETS
from sweeps.studies import read_study
from tests.sweeps.instances.configs import CONF, trial_config

STUDIES = sorted(Path(file.name).stem for file in (CONF / "study").iterdir())


def configs(study, **axes):
    for point in read_study(Path(CONF / "study" / f"{study}.yaml")).points(axes):
        keys = {k.removeprefix("instance."): point.pop(k) for k in list(point) if "." in k}
        yield trial_config(keys=keys, **point)


def wrong_certificates(config, seeds):
    rows = [trial.run_trial(config, seed) for seed in range(seeds)]
    return np.mean([row["status"] == "certified" and not row["correct"] for row in rows])


@pytest.mark.parametrize("study", STUDIES)
def test_every_configuration_passes_the_check(study):
    for config in configs(study):
        if config["instance"]["name"] in DATA_SETS:
            assert study == "figure6"
        else:
            assert 0 < trial.check(config) < 8 * 2**30


def test_graph_a_is_flat_in_arms():
    axes = {"algorithm": ["grub_mvm"], "theory": [False], "instance.clusters": [5]}
    pulls = {
        c["instance"]["size"]: trial.run_trial(c, 0)["pulls"] for c in configs("graph_a", **axes)
    }
    assert pulls[100] < 2 * pulls[2]


@pytest.mark.parametrize("algorithm", ["grub_mvm", "grub_pooled_unguarded"])
def test_the_misspecification_studies_span_the_edge(algorithm):
    spike = {"algorithm": [algorithm], "instance": ["spike"], "epsilon_factor": [1e-4, 1]}
    assert [wrong_certificates(c, 10) > 0.3 for c in configs("misspec_epsilon", **spike)] == [1, 0]
    rewired = {"algorithm": [algorithm], "graph_error": ["rewire"], "graph_error_fraction": [1]}
    rewired |= {"epsilon_factor": [2], "epsilon_graph": ["original", "seen"]}
    stale, recomputed, *_ = configs("misspec_graph", **rewired)
    assert wrong_certificates(stale, 10) > 0.3
    assert wrong_certificates(recomputed, 10) == 0
