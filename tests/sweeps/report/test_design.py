from hypothesis import given
from hypothesis import strategies as st

from sweeps.report.design import Design
from sweeps.report.summary import summarize
from tests.sweeps.report.tables import grid, join, trials


def design(*configs):
    return Design(summarize(join(*(trials([5], config) for config in configs))))


KEYS = ("algorithm", "instance", "zeta", "sigma", "instance.size")


@given(st.sets(st.tuples(*[st.sampled_from("123")] * len(KEYS)), min_size=1, max_size=14))
def test_no_two_configurations_ever_share_a_point_or_a_name(points):
    made = design(*(dict(zip(KEYS, point, strict=True)) for point in sorted(points)))
    panels = made.panels(["zeta"])
    assert sorted(at for panel in panels for at in panel.rows.index) == list(range(len(points)))
    for panel in panels:
        text = made.text.loc[panel.rows.index]
        assert not text.duplicated(["algorithm", "zeta"]).any()
        assert {key for key in KEYS[1:] if text[key].nunique() > 1} <= {"zeta", *panel.companions}
    assert not made.outline().duplicated().any()


def test_keys_that_vary_together_are_one_axis():
    made = design(*({"instance.size": n, "sigma": s / n} for s in (1, 10) for n in (2, 4, 8)))
    paired = design(*({"instance.size": n, "sigma": 1 / n} for n in (2, 4, 8)))
    (panel,) = paired.panels(["instance.size"])
    assert (len(panel.rows), panel.companions) == (3, ("sigma",))
    assert len(made.panels(["instance.size"])) == 6


def test_a_stray_point_of_a_union_joins_no_curve():
    made = design({"zeta": 0.1}, {"zeta": 0.2}, {"zeta": 0.3, "delta": 0.3})
    found = [(panel.title, len(panel.rows)) for panel in made.panels(["zeta"])]
    assert found == [("clusters delta=0.05", 2), ("clusters delta=0.3", 1)]


def test_a_title_shows_an_unusual_key_that_the_instance_implies():
    made = design({"instance": "a"}, {"instance": "b"}, {"instance": "c", "sigma": 0.5})
    assert [panel.title for panel in made.panels()] == ["a", "b", "c sigma=0.5"]


def test_options_and_an_unknown_epsilon_make_methods_of_their_own():
    made = design(
        {"algorithm": "grub_pooled", "algorithm.guard": True},
        {"algorithm": "grub_pooled", "algorithm.guard": True, "epsilon": "unknown"},
        {"algorithm": "custom", "algorithm._target_": "mine.A"},
    )
    names = ["grub_pooled", "grub_pooled epsilon=unknown", "custom mine.A"]
    assert made.methods().tolist() == names
    assert len(made.panels()) == 1


def test_results_of_other_code_join_no_curve_even_in_step_with_its_axis():
    made = design({"zeta": 0.1, "code": "11111111"}, {"zeta": 0.2, "code": "22222222"})
    assert len(made.panels(["zeta"])) == 2
    assert not made.is_numeric("code")


def test_configurations_with_the_same_keys_stay_apart():
    table = grid({"zeta": [0.1, 0.2]})
    made = Design(summarize(join(table, table.assign(config_id=table["config_id"] + "x"))))
    assert [len(panel.rows) for panel in made.panels(["zeta"])] == [2, 2]
