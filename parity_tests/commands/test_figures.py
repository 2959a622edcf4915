"""Figures at their printed size: type, legends, limits and styles."""

import re
from itertools import pairwise
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

import caltech_eval as ce
from caltech_eval.cli.demo import DATA
from support import close, refusal, run, scene, svg_texts

TRUTH = DATA / "annotations"
GOOD = DATA / "res/Two-stage"
SUBSETS = ("Reasonable", "All", "Occ=heavy", "Scale=near")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def results():
    """For each subset, six detectors."""
    truth = ce.load_ground_truth(TRUTH)
    found = [ce.load_detections(path, truth) for path in sorted(DATA.glob("r*/*"))]
    return {name: [ce.evaluate(truth, one, subset=name) for one in found] for name in SUBSETS}


def style_of(ax):
    """For each name in the legend: its colour, its dashes and its width."""
    legend = ax.get_legend()
    return {
        text.get_text().partition("% ")[2]: (
            to_hex(line.get_color()),
            line._unscaled_dash_pattern,
            line.get_linewidth(),
        )
        for text, line in zip(legend.get_texts(), legend.legend_handles, strict=True)
    }


def assert_fit_for_print(figure):
    figure.draw_without_rendering()
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    assert min(text.get_fontsize() for text in texts) >= 6
    assert not any("$" in text.get_text() for text in texts)  # an exponent would be smaller
    whole = figure.get_tightbbox()
    assert figure.bbox_inches.padded(0.01).count_contains(whole.corners()) == 4
    legends = [*figure.legends, *filter(None, (ax.get_legend() for ax in figure.axes))]
    for box in (legend.get_window_extent() for legend in legends):
        for ax in filter(lambda ax: box.overlaps(ax.bbox), figure.axes):
            for line in ax.lines:
                assert not box.count_contains(ax.transData.transform(line.get_xydata()))


@pytest.mark.parametrize("legend", ["auto", "shared"])
@pytest.mark.parametrize(
    ("width", "inches", "panels"), [("single", 3.25, 1), ("double", 6.875, 3), (5, 5, 4)]
)
def test_the_printed_size(width, inches, panels, legend, results):
    shown = [result for subset in SUBSETS[:panels] for result in results[subset]]
    figure = ce.plot(shown, width=width, legend=legend).figure
    assert (figure.get_figwidth(), len(figure.axes)) == (inches, panels)
    assert len(figure.legends) == (legend == "shared")
    assert len({round(ax.get_position().y0, 6) for ax in figure.axes}) == (2 if panels == 4 else 1)
    assert_fit_for_print(figure)


def test_many_long_names_do_not_cover_the_curves(results):
    named = {f"A rather long name of a detector, no. {n}": results["All"][n % 6] for n in range(18)}
    assert_fit_for_print(ce.plot(named, width="single").figure)


def test_large_type_in_narrow_panels(results):
    shown = [results[subset][0] for subset in SUBSETS]
    figure = ce.plot(shown, width="double", columns=4, font_size=10).figure
    assert_fit_for_print(figure)
    for labels in (figure.axes[0].get_xticklabels(), figure.axes[0].get_yticklabels()):
        boxes = [label.get_window_extent() for label in labels]
        assert not any(first.overlaps(second) for first, second in pairwise(boxes))


def test_missing_letters_are_a_warning(results):
    with pytest.warns(UserWarning, match="font lacks"):
        ce.save_plot(ce.plot({"\u884c": results["All"][0]}).figure, "a.png")


def test_the_pdf_has_that_size():
    run("plot", TRUTH, GOOD, "--subset=R", "--subset=All", "--subset=HO", "-o", "a.pdf")
    assert re.search(rb"/MediaBox \[ 0 0 495 ", Path("a.pdf").read_bytes())
    run("plot", TRUTH, GOOD, "--width=4", "--figure-height=3", "-o", "a.pdf")
    assert b"/MediaBox [ 0 0 288 216 ]" in Path("a.pdf").read_bytes()


def test_limits_fit_the_curves_or_are_set():
    people = [(image, (100, 100, 41, 100)) for image in range(100)]
    found = [(image, box, 1 - image / 100) for image, box in people[:30]]
    found += [(image, (300, 100, 41, 100), 0.995 - image / 100) for image in range(100)]
    result = ce.evaluate(*scene(people, found, images=100))
    ax = ce.plot(result)
    assert ax.get_xlim() == (0.01, 1)
    assert 0.65 < ax.get_ylim()[0] < 0.7
    ax = ce.plot(result, xlim=(0.1, 2), ylim=(0.2, 0.9), titles=["$5"], font="STIXGeneral")
    assert (ax.get_xlim(), ax.get_ylim(), ax.get_title()) == ((0.1, 2), (0.2, 0.9), "$5")
    assert ax.title.get_fontname() == "STIXGeneral"


def test_rcparams_are_respected(results):
    mine = {"font.size": 15, "lines.linewidth": 4, "figure.figsize": (9, 7), "grid.color": "red"}
    mine["axes.prop_cycle"] = matplotlib.cycler(color=["#123456"])
    with matplotlib.rc_context(mine):
        ax = ce.plot(results["All"][0])
    (line,) = ax.lines
    assert (line.get_linewidth(), line.get_color()) == (4, "#123456")
    assert ax.get_legend().get_texts()[0].get_fontsize() == 15
    assert ax.get_xgridlines()[0].get_color() == "red"
    assert ax.figure.get_size_inches().tolist() == [9, 7]


def test_the_users_method_stands_out_and_baselines_keep_their_style(results):
    def styles(*names, **look):
        return style_of(ce.plot(dict(zip(names, results["All"], strict=False)), **look))

    first = styles("HOG", "RPN+BF", "FooNet", "LDCF")
    colour, _, width = first.pop("FooNet")
    assert all(colour != other and width > 2 * thinner for other, _, thinner in first.values())
    second = styles("Baseline", "LDCF", "Ours", "HOG")
    assert (second["HOG"], second["LDCF"]) == (first["HOG"], first["LDCF"])
    assert second["Ours"][2] == width > second["Baseline"][2]

    third = styles("A", "HOG", "B", highlight=["B"], colours={"B": first["HOG"][0], "A": "red"})
    assert [third[name][0] for name in "AB"] == ["#ff0000", first["HOG"][0]]
    assert third["HOG"][0] != third["B"][0]


def test_runs_are_a_mean_with_a_band(results):
    runs = results["Reasonable"][3:]
    ax = ce.plot({"Ours": runs}, Figure().add_subplot())
    values = [100 * run.value() for run in runs]
    assert f"{np.mean(values):.2f} ± {np.std(values, ddof=1):.2f}% Ours" in [
        text.get_text() for text in ax.get_legend().get_texts()
    ]
    x, y = ax.lines[0].get_data()
    at = np.searchsorted(x, 0.1)
    assert y[at] == close(np.mean([1 - ce.at_fppi(run.curve, x[at]).recall for run in runs]))
    assert len(ax.collections) == 1

    run("plot", TRUTH, *sorted(DATA.glob("runs/*")), *["--name=Ours"] * 3, "-o", "a.svg")
    assert any("±" in text for text in svg_texts("a.svg"))


def test_results_of_one_name_in_a_list_are_not_averaged(results):
    assert len(ce.plot([results["All"][0]] * 2).lines) == 2


@pytest.mark.parametrize("metric", ["AP", "MR-2"])
def test_many_classes_are_a_grid(metric):
    people = [(0, (20 * n, 0, 10, 10), f"class {n}") for n in range(20)]
    found = [(0, box, 1, name) for _, box, name in people]
    result = ce.evaluate(*scene(people, found), "generic")
    figure = ce.plot(result, metric=metric, width="double").figure
    titles = [ax.get_title().partition("\n")[0] for ax in figure.axes]
    assert titles[-20:] == [name for _, _, name in people]
    assert_fit_for_print(figure)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--font-size 5", ">= 6"),
        ("--width wide", "--width"),
        ("--xlim 0 1", "above 0"),
        ("--ylim 1 0.1", "lower one first"),
        ("--ylim 5 100", "fractions"),
        ("--protocol coco --metric AP75", "those of AP50"),
        ("--font Nonesuch", "not installed"),
        ("--colour Two-stage=nope", "not a colour"),
        ("--highlight Nobody", "Two-stage"),
        ("--title a --title b", "2 titles for 1 panel"),
        ("--figure-height 1 --legend below --font-size 20", "too small"),
    ],
)
def test_bad_options(options, words):
    assert words in refusal("plot", TRUTH, GOOD, "-o", "a.pdf", *options.split())


def test_panels_share_their_axes_and_fppi_is_in_powers_of_ten(results):
    first, second = ce.plot([results["Reasonable"][0], results["Occ=heavy"][0]]).figure.axes
    alone = ce.plot(results["Reasonable"][0])
    assert (first.get_xlim(), first.get_ylim()) == (second.get_xlim(), second.get_ylim())
    assert first.get_ylim()[0] <= alone.get_ylim()[0]
    assert [label.get_text() for label in first.get_xticklabels()][-3:] == ["10⁻²", "10⁻¹", "10⁰"]


def test_no_two_lines_look_alike_in_grey(results):
    named = {f"Detector {number}": results["All"][number % 6] for number in range(15)}
    ax = ce.plot(named | {"Ours": results["All"][0]}, width="double")
    ax.figure.draw_without_rendering()
    looks = {
        (str(line._unscaled_dash_pattern), line.get_marker(), line.get_markerfacecolor() == "white")
        for line in ax.lines[:-1]
    }
    assert len(looks) == 15
    assert sum(not marker for _, marker, _ in looks) <= 4
