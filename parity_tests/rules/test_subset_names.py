"""Papers' names for the subsets, and the subsets that a cache can give."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.io

import caltech_eval as ce
from support import FIXTURES, RESULTS, TRUTH, load, refusal, run, scene, write

KAIST = [FIXTURES / "inputs/kaist-all" / name for name in ("gt.json", "dt.txt")]


@pytest.mark.parametrize(
    ("protocol", "names"),
    [
        (
            "kaist",
            {"day": "Reasonable-day", "Near": "Scale=near", "None": "Occ=none", "All": "All"},
        ),
        ("caltech", {"Far": "Scale=far", "Heavy": "Occ=heavy", "all": "All", "RS": "Small"}),
        ("citypersons", {"heavy": "heavy", "Partial": "partial", "Medium": "middle"}),
        ("cvc14", {"All": "Reasonable-all", "Night": "Reasonable-night"}),
        ("scut", {"Medium": "Scale=medium", "Partial": "Occ=partial"}),
        ("tju-dhd", {"Heavy": "Reasonable_occ=heavy"}),
        ("nightowls", {"Heavy": "Reasonable_occ=heavy"}),
        ("ecp", {"Heavy": "occluded"}),
    ],
)
def test_other_names(protocol, names):
    assert {name: ce.PROTOCOLS[protocol].subset(name) for name in names} == names


@pytest.mark.parametrize(
    ("protocol", "name"), [("kaist", "all"), ("kaist-python", "Heavy"), ("citypersons", "Heavy")]
)
def test_a_name_with_several_senses_offers_each(protocol, name):
    with pytest.raises(ce.InputError, match="several senses") as caught:
        ce.PROTOCOLS[protocol].subset(name)
    offers = [part.split()[0] for part in str(caught.value).partition("Give ")[2].split("; ")]
    assert len({ce.PROTOCOLS[protocol].subset(offer) for offer in offers}) > 1


def test_kaists_all_says_what_it_is():
    arguments = ("evaluate", *KAIST, "--subset", "All")
    assert "kaist, All heights:" in run(*arguments).stdout
    assert "All heights" in run(*arguments, "--subset", "Reasonable-day").stdout
    assert "Reasonable-all" in refusal(*arguments, "--subset", "Day")
    text = f"[truth.k]\npath = '{KAIST[0]}'\n[detector.Ours]\nk = '{KAIST[1]}'\n[table.t]\n"
    paper = write("paper.toml", text + "columns = ['k:All', 'k:Reasonable-night']")
    assert "All heights" in ce.build_paper(paper).files["t.md"]
    paper = write("paper.toml", text + "columns = ['k:All', 'k:Night']")
    assert "several senses" in refusal("paper", paper)


@pytest.mark.parametrize("number", range(12))
def test_which_of_kaists_sets_are_night(number):
    image = {"id": 0, "im_name": f"set{number:02}/V000/I00019", "width": 640, "height": 512}
    other = {"id": 1, "im_name": f"set{number:02}/V000/I00029", "width": 640, "height": 512}
    person = {"id": 1, "image_id": 0, "category_id": 1, "bbox": [50, 50, 30, 70], "height": 70}
    content = {"images": [image, other], "annotations": [person | {"occlusion": 0, "ignore": 0}]}
    content["categories"] = [{"id": 1, "name": "person"}]
    truth = ce.load_ground_truth(content, step=20)
    time, other_time = ("Night", "Day") if number % 6 >= 3 else ("Day", "Night")
    nothing = ce.load_detections([], truth)
    assert ce.evaluate(truth, nothing, subset=time).counts[:2] == (1, 1)
    assert ce.evaluate(truth, nothing, subset=other_time).counts[:2] == (0, 0)


@pytest.mark.parametrize(("height", "is_counted"), [(49.9, 0), (50, 1), (75, 1), (75.1, 0)])
def test_caltechs_small(height, is_counted):
    result = ce.evaluate(*scene([(0, (9, 9, 25, height))], []), subset="Small")
    assert result.counts.counted == is_counted


def test_csps_loader_counts_the_tallest_height_of_any_range():
    person = scene([(0, (9, 9, 25, 80))], [], occluded=[0])
    assert ce.evaluate(*person, "caltech-csp", height=(50, 80)).counts.counted == 1


def test_small_from_the_caches_of_other_subsets():
    truth, found = load(TRUTH, RESULTS)
    reasonable = ce.evaluate(truth, found)
    unshaped = ce.evaluate(truth, found, reshape_truth="nobody").truth.xywh
    rows_of = {
        "Reasonable": np.c_[reasonable.truth.xywh, ~reasonable.outcomes.counted],
        "Occ=heavy": np.c_[unshaped, np.ones(len(unshaped))],
    }
    for subset, rows in rows_of.items():
        cells = np.empty((1, len(truth.images)), dtype=object)
        for image in range(len(truth.images)):
            cells[0, image] = rows[reasonable.truth.image == image]
        scipy.io.savemat(write(f"caches/gt-{subset}.mat"), {"gt": cells})
    caches = ce.load_ground_truth("caches")
    from_caches = replace(found, images=caches.images)
    caltech = ce.PROTOCOLS["caltech"]
    tall = {**caltech.subsets["Reasonable"], "height": (80, np.inf)}
    protocol = replace(caltech, subsets={**caltech.subsets, "Tall": tall})
    for subset in ("Small", "Tall", "Overlap=75", "Expand=100"):
        wanted = ce.evaluate(truth, found, protocol, subset)
        result = ce.evaluate(caches, from_caches, protocol, subset)
        assert (result.metrics, result.fingerprint) == (wanted.metrics, wanted.fingerprint)
    for path, subset in [("caches", "Scale=far"), ("caches/gt-Reasonable.mat", "Small")]:
        with pytest.raises(ce.InputError, match="already filtered"):
            ce.evaluate(ce.load_ground_truth(path), from_caches, subset=subset)


def test_pedestrons_small(public):
    truth = ce.load_ground_truth(public / "caltech/annotations-new/pedestron")
    result = ce.evaluate(truth, ce.load_detections([], truth), subset="Small")
    assert (result.counts.counted, "Pedestron" in result.annotations) == (545, True)


def test_nobody_counted_and_nothing_found():
    empty = scene([(0, (9, 9, 9, 20))], [])
    kits = ce.evaluate(*empty, bug_for_bug=True)
    assert [kits.value(name) for name in ("MR-2", "MR-4", "precision")] == [1, 1, 0]
    assert np.isnan(ce.evaluate(*empty).value())
    with_detection = scene([(0, (9, 9, 9, 20))], [(0, (99, 9, 30, 70), 1)])
    assert np.isnan(ce.evaluate(*with_detection, bug_for_bug=True).value())
