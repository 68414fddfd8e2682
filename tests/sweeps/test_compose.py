import pytest

from grub.errors import InputError, TooLargeError
from sweeps.catalog import choices, read_catalog
from sweeps.compose import compose_request
from sweeps.keys import flatten


def grid(*overrides, keys, config_dir=None):
    rows = map(flatten, compose_request(overrides, config_dir).configs)
    return sorted({tuple(row.get(key) for key in keys) for row in rows}, key=repr)


@pytest.fixture
def own(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/mine.yaml").write_text(
        """
        set: {seeds: 3, delta: 1e-4}
        axes: {algorithm: [grub_mvm, ucb]}
        paired:
          - - {instance: clusters, instance.size: 4, instance.gap: 0.25}
            - {instance: karate, instance.gap: 0.75}
          - - {zeta: 0.1, rho: 1}
            - {zeta: 0.2, rho: 2}
        """
    )
    return tmp_path


def test_lists_and_ranges_are_crossed():
    found = grid(
        "study=adhoc", "algorithm=glob(top*)", "budget=range(1,3)", keys=["algorithm", "budget"]
    )
    assert found == [(name, n) for name in ("top_two", "top_two_heuristic") for n in (1, 2)]


def test_a_range_of_decimals_has_the_values_as_typed_and_no_stop():
    found = grid("study=adhoc", "zeta=range(0,0.4,0.1)", keys=["zeta"])
    assert found == [(0.0,), (0.1,), (0.2,), (0.3,)]


def test_paired_keys_go_together(own):
    request = compose_request(["study=mine"], own)
    assert (len(request.configs), set(request.seeds), request.options.out) == (8, {3}, "runs/mine")
    found = grid("study=mine", keys=["zeta", "rho", "delta"], config_dir=own)
    assert found == [(0.1, 1, 1e-4), (0.2, 2, 1e-4)]


def test_an_override_replaces_the_axis_of_its_key(own):
    study = f"study='{own}/study/mine.yaml'"
    assert grid(study, "algorithm=top_two", keys=["algorithm"]) == [("top_two",)]
    assert grid(study, "zeta=0.5", keys=["zeta", "rho"]) == [(0.5, 1), (0.5, 2)]


def test_keys_written_beside_a_choice_go_with_it(own):
    keys = ["instance", "instance.gap"]
    assert grid("study=mine", "instance=karate", keys=keys, config_dir=own) == [("karate", 0.75)]
    default = grid("study=adhoc", "instance=path", keys=keys)
    assert grid("study=mine", "instance=path", keys=keys, config_dir=own) == default


def test_a_key_holds_for_the_choices_that_have_it():
    keys = ["instance", "instance.family"]
    found = grid("study=adhoc", "instance=clusters,karate", "instance.family=tree", keys=keys)
    assert found == [("clusters", "tree"), ("karate", None)]


def test_a_study_may_hold_keys_of_a_replaced_choice_but_no_misspelt_ones(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text("set: {instance.size: 5}")
    assert compose_request([f"study='{file}'", "instance=karate"]).configs
    file.write_text("set: {instance.sise: 5}")
    with pytest.raises(InputError, match=r"did you mean 'instance\.size'"):
        compose_request([f"study='{file}'", "instance=clusters"])


def test_a_name_that_looks_like_a_number_is_kept_as_typed():
    options = compose_request(["study=adhoc", "out=1.10", "experiment=2026_01"]).options
    assert (options.out, options.experiment) == ("1.10", "2026_01")


@pytest.mark.parametrize(
    ("overrides", "idle"),
    [
        ("graph_error_fraction=0.1,0.5", ["graph_error_fraction"]),
        ("graph_error_fraction=0.1,0.5 graph_error=none,drop", []),
        ("epsilon=0.5 epsilon_factor=3", ["epsilon_factor"]),
        ("instance=file instance.means=m.csv instance.gap=1,2", ["instance.gap"]),
        ("instance=file instance.gap=1,2 epsilon=0.5", []),
    ],
)
def test_a_key_that_another_switches_off_gets_a_warning(capsys, overrides, idle):
    compose_request(["study=adhoc", *overrides.split()])
    assert [line.split()[1] for line in capsys.readouterr().err.splitlines()] == idle


def test_parts_have_their_own_seeds(tmp_path):
    file = tmp_path / "parts.yaml"
    file.write_text("set: {seeds: 2}\nparts: [{set: {zeta: 1}}, {set: {zeta: 2, seeds: 7}}]")
    assert compose_request([f"study='{file}'"]).seeds == [2, 7]
    assert compose_request([f"study='{file}'", "seeds=4"]).seeds == [4, 4]


def test_the_users_own_choice_wins_over_a_built_in_one(tmp_path):
    (tmp_path / "instance").mkdir()
    (tmp_path / "instance/clusters.yaml").write_text("size: 77")
    found = grid(
        "study=adhoc", "instance=clusters", keys=["instance", "instance.size"], config_dir=tmp_path
    )
    assert found == [("clusters", 77)]


def test_interpolation_follows_each_point():
    found = grid("study=adhoc", "sigma=1,2", "zeta=${sigma}", keys=["sigma", "zeta"])
    assert found == [(1.0, 1.0), (2.0, 2.0)]


@pytest.mark.parametrize("study", choices(read_catalog(None), "study"))
def test_every_built_in_study_composes(study, capsys):
    assert compose_request([f"study={study}"]).configs
    assert "warning" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("sigam=1", "'sigam'.*did you mean 'sigma'.*delta"),
        ("instance.sise=1", "did you mean 'instance.size'"),
        ("algorithm=grub_mvn", "did you mean 'grub_mvm'.*ucb"),
        ("study=figure7", "unknown study.*adhoc"),
        ("study=absent.yaml", "cannot read absent.yaml"),
        ("seeds=0", "seeds must be a whole number"),
        ("seeds=1,2", "cannot be an axis"),
        ("workers=1.5", "workers must be"),
        ("time_limit=-1", "time_limit must be"),
        ("fail_fast=maybe", "true or false"),
        ("tracking_uri=./mlruns", "tracking_uri must be like"),
        ("zeta", "cannot read 'zeta' as key=value"),
        ("zeta=range(1,0)", "no values"),
        ("zeta=range(0,1,0)", "step other than 0"),
        ("zeta=${nothing}", "nothing"),
        ("~sigma", "not allowed"),
    ],
)
def test_a_mistake_is_refused_by_name(override, words):
    with pytest.raises(InputError, match=words):
        compose_request(["study=adhoc", override])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("axis: {zeta: [1]}", "did you mean 'axes'"),
        ("axes: {zeta: 1}", "a list of values"),
        ("paired: [{zeta: 1}]", "a list of groups"),
        ("set: {zetta: 1}", "did you mean 'zeta'"),
        ("axes: {out: [a, b]}", "out takes one value"),
        ("set: [", "cannot read"),
        ("report: {baselin: ucb}", "did you mean 'baseline'"),
        ("report: {baseline: ucbb}", "did you mean 'ucb'"),
        ("report: {baseline: [ucb]}", "unknown report.baseline"),
    ],
)
def test_a_mistake_in_a_study_is_refused(tmp_path, text, words):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        compose_request([f"study='{tmp_path}/bad.yaml'"])


@pytest.mark.parametrize(
    "overrides",
    [["budget=range(1,1e12)"], ["budget=range(1,9999)", "rho=range(1,9999)"], ["seeds=1e9"]],
)
def test_a_grid_past_the_limit_is_refused_before_it_is_listed(overrides):
    with pytest.raises(TooLargeError, match="the limit is"):
        compose_request(["study=adhoc", *overrides])
