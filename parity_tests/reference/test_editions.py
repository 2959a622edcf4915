from contextlib import suppress

import caltech_eval as ce
from caltech_eval.benchmarks.registry import ANNOTATIONS
from support import write

CALTECH = "caltech/annotations-new"
SOURCES = {
    "original annotations": (
        ["caltech/annotations"],
        ["caltech", "caltech-csp", "caltech-toolbox"],
    ),
    "new annotations, CSP's version: 912 pedestrians in Reasonable": ([f"{CALTECH}/csp"], [None]),
    "new annotations, Pedestron's version: 847 pedestrians in Reasonable": (
        [f"{CALTECH}/pedestron"],
        [None],
    ),
    "Pedestron's val.json: 805 pedestrians in Reasonable": (
        ["caltech/coco-style/pedestron-val.json"],
        [None],
    ),
    "INRIA test annotations": (["inria/data-INRIA/annotations"], [None]),
    "CVC-14's visible boxes in 1,304 images": (["cvc14/CVC_annotation.json"], [None]),
    "CVC-14's visible boxes in 1,304 images, with their half pixels": (
        ["cvc14/CVC-14_val_vis_coco_paired.json"],
        [None],
    ),
    "CVC-14's thermal boxes in 1,304 images": (["cvc14/CVC-14_val_ir_coco_paired.json"], [None]),
    "SCUT test annotations": (["scut/scut_test_1x.json"], [None]),
    "CityPersons validation annotations": (
        ["citypersons/val_gt.json", "citypersons/anno_val.mat"],
        [None],
    ),
    "improved KAIST test annotations": (
        ["kaist/KAIST_annotation.json", "kaist/annotations_bbgt.tar.gz"],
        [None],
    ),
}


def fingerprints(public):
    found = {}
    for edition, (paths, protocols) in SOURCES.items():
        for truth in (ce.load_ground_truth(public / path) for path in paths):
            nothing = ce.load_detections(write("nothing.txt"), truth)
            for protocol in protocols:
                for subset in ce.PROTOCOLS[protocol or truth.protocol].subsets:
                    with suppress(ce.InputError):  # val.json and the caches lack some
                        result = ce.evaluate(truth, nothing, protocol, subset)
                        if result.counts.counted or result.annotations:
                            found[result.fingerprint] = edition
    return found


def test_the_table_is_that_of_the_real_files(public):
    assert fingerprints(public) == ANNOTATIONS


def test_the_fingerprint_is_of_boxes_not_bytes(public, usa_test, detector):
    cache = ce.load_ground_truth(public / "caltech/matlab-caches/GBJim/gt-Reasonable.mat")
    assert (
        ce.evaluate(cache, detector("HOG")).signature
        == ce.evaluate(usa_test, detector("HOG")).signature
    )
