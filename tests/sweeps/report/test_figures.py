import itertools

import matplotlib.style
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from grub.registry import ALGORITHMS
from sweeps.compose import compose_request
from sweeps.keys import flatten
from sweeps.report.figures import plates
from sweeps.report.studies import STUDIES
from sweeps.report.style import RC, looks
from sweeps.report.subject import Subject
from sweeps.report.summary import summarize
from tests.sweeps.report.tables import grid, join, trials


@pytest.fixture(autouse=True)
def style():
    with matplotlib.style.context(["default", RC]):
        yield


def subject(table):
    return Subject(table, summarize(table))


def own_figure(study, table):
    return next(STUDIES[study](subject(table))).figure


def plotted(axes):
    return [line.get_xydata().tolist() for line in axes.lines]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def assert_legible(plate):
    """No text leaves the figure or touches other text."""
    canvas = FigureCanvasAgg(plate.figure)
    canvas.draw()
    texts = [text for text in plate.figure.findobj(Text) if text.get_visible() and text.get_text()]
    boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in texts]
    for text, box in boxes:
        assert all(plate.figure.bbox.contains(*corner) for corner in box.get_points()), text
    for (a, first), (b, second) in itertools.combinations(boxes, 2):
        assert not first.overlaps(second), (plate.name, a, b)


def made_up(study):
    """Invented results on the study's real grid."""
    rng, tables = np.random.default_rng(0), []
    for config in map(flatten, compose_request([f"study={study}"]).configs):
        size = (config.get("instance.clusters") or 1) * (config.get("instance.size") or 10)
        results = dict.fromkeys(["sufficient_pulls", "limit_pulls", "energy_seen", "rho_used"], 3e3)
        results |= {"n_arms": config.get("instance.arms") or size, "peak_bytes": 1e7, "eta": 0.3}
        tables.append(trials(rng.choice([900, 2000, 4e4, -5e4], 6), config, **results))
    return join(*tables)


@pytest.mark.parametrize("study", STUDIES)
def test_each_study_gets_its_own_legible_figure(study):
    found = list(STUDIES[study](subject(made_up(study))))
    assert found[0].name == study
    assert study != "misspec_graph" or found[-1].name == "misspec_graph_map"
    assert_legible(found[0])


def test_a_study_whose_axes_are_overridden_falls_back_on_what_varies():
    made = subject(grid({"sigma": [1, 2]}))
    names = [plate.name for plate in plates(made, [*STUDIES, "figure7"])]
    assert "against_sigma" in names
    assert "rho" not in names
    assert "The axes of this sweep do not allow the rho figure." in made.omissions
    assert any("figure7" in note for note in made.omissions)


def test_an_ad_hoc_sweep_gets_every_kind_of_figure_even_with_long_and_odd_names():
    algorithms = ["ucb", "top_two_heuristic", r"_$\frac{$ " + "wide_W" * 9]
    instance = ["$x^$ " + "a_long_name" * 5]
    axes = {"algorithm": algorithms, "instance": instance, "zeta": [0, 1e-3, 0.5], "sigma": [1, 2]}
    found = {plate.name: plate for plate in plates(subject(grid(axes)), [])}
    kinds = ["overview", "speedup", "against_zeta", "against_sigma", "map", "active_arms", "graph"]
    assert list(found) == kinds
    for plate in found.values():
        assert_legible(plate)
        words = " ".join(text.get_text() for text in plate.figure.findobj(Text)).split()
        after = [b for a, b in itertools.pairwise(words) if a == "top_two_heuristic"]
        assert after
        assert all(word.startswith("(unproved)") for word in after)


def test_a_hidden_median_is_an_arrow_that_no_line_passes_through():
    pulls = {1: [10, 20, 30], 2: [40, 50, -99], 3: [60, -99, -99]}
    figure = own_figure("rho", join(*(trials(p, {"rho": rho}) for rho, p in pulls.items())))
    line, filled, hollow, arrow = plotted(figure.axes[0])
    np.testing.assert_array_equal(line, [[1, 20], [2, 50], [3, np.nan]])
    assert (filled, hollow, arrow) == ([[1, 20]], [[2, 50], [3, 99]], [[3, 99]])
    assert "at least (budget met)" in legend(figure)


def test_the_default_rho_is_marked_where_it_was_chosen():
    figure = own_figure("rho", join(grid({"rho": [1, 10]}), trials([77], rho_used=4000.0)))
    assert [[4000, 77]] in plotted(figure.axes[0])
    assert figure.axes[0].get_xlim()[1] > 4000
    assert "default ρ" in legend(figure)


def test_theory_is_drawn_against_arms_and_against_clusters():
    def sized(clusters, size):
        config = {"instance.clusters": clusters, "instance.size": size}
        return trials([9], config, n_arms=clusters * size, limit_pulls=clusters)

    figure = own_figure("graph_a", join(sized(2, 5), sized(2, 7), sized(2, 9), sized(4, 5)))
    assert [axes.get_xlabel() for axes in figure.axes] == ["arms", "clusters"]
    limits = [plotted(axes)[0] for axes in figure.axes]
    assert limits == [[[10, 2], [14, 2], [18, 2]], [[2, 2], [4, 4]]]


def test_calibration_has_the_diagonal():
    figure = own_figure("calibration", grid({"delta": [0.01, 0.3]}, 2, correct=[True, False]))
    diagonal, errors = plotted(figure.axes[0])[:2]
    assert (diagonal, errors) == ([[0.01, 0.01], [0.3, 0.3]], [[0.01, 0.5], [0.3, 0.5]])


def test_a_map_puts_each_value_in_its_cell():
    cells = itertools.product([10, 2], [0.5, 0.1])
    keys = ("epsilon_factor", "graph_error_fraction")
    table = join(*(trials([100 * x * y], dict(zip(keys, (x, y), strict=True))) for x, y in cells))
    *_, plate = STUDIES["misspec_graph"](subject(table))
    axes = plate.figure.axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["2", "10"]
    assert axes.collections[0].get_array().tolist() == [[20, 100], [100, 500]]


def test_what_is_left_out_is_said():
    made = subject(grid({"instance": list("abcdefghij"), "rho": [1, 2]}, 1))
    assert "Only 8 of 10 settings" in next(STUDIES["rho"](made)).caption


def test_algorithms_differ_in_marker_and_colour_and_keep_their_look():
    everyone = looks(ALGORITHMS)
    assert len({look.marker for look in everyone.values()}) == len(ALGORITHMS)
    assert len({look.color for look in everyone.values()}) == len(ALGORITHMS)
    some = looks(["mine", "ucb x=1", "ucb", "grub_mvm (unproved)"])
    assert (some["ucb"], some["grub_mvm (unproved)"]) == (everyone["ucb"], everyone["grub_mvm"])
    assert len(set(some.values())) == 4
