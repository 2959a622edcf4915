import struct

import numpy as np
import pytest
import scipy.io

import caltech_eval as ce
from caltech_eval.benchmarks.registry import DATASETS
from caltech_eval.boxes.images import video_name
from caltech_eval.files.source import open_file
from caltech_eval.formats.caltech import vbb
from caltech_eval.loading.videos import find_dataset
from support import RESULTS, expected, refusal, write, write_vbb
from support.samples import VBB_OBJECTS, VBB_TEXT


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    "order", [("id", "pos", "occl", "lock", "posv"), ("id", "pos", "posv", "occl", "lock")]
)
def test_scored_frames_in_stored_order(compressed, order):
    truth = ce.load_ground_truth(
        write_vbb("set06/V000.vbb", VBB_OBJECTS, 60, order=order, do_compression=compressed)
    )
    assert truth.images.names == ("set06_V000_I00029", "set06_V000_I00059")
    assert truth.image.tolist() == [0, 0, 1]
    assert [truth.classes[label] for label in truth.label] == ["people", "person", "person?"]
    assert truth.xywh.tolist() == [[1.5, 2, 3, 4], [5, 6, 7, 8], [-1, 2, 3, 4]]
    assert truth.visible_box.tolist() == [[0] * 4, [5, 6, 7, 4], [0] * 4]


def test_a_video_without_objects_still_has_images():
    truth = ce.load_ground_truth(write_vbb("set06/V000.vbb", {}, 89))
    assert (len(truth), len(truth.images)) == (0, 2)


def test_old_versions_have_no_visible_box_and_unknown_ones_are_refused():
    assert not ce.load_ground_truth(
        write_vbb("set06/V000.vbb", VBB_OBJECTS, 60, 1.1)
    ).visible_box.any()
    with pytest.raises(ce.InputError, match=r"V000\.vbb.*version 1\.5"):
        ce.load_ground_truth(write_vbb("set06/V000.vbb", VBB_OBJECTS, 60, 1.5))


@pytest.mark.parametrize("text", [VBB_TEXT, "\ufeff" + VBB_TEXT.replace("\n", "\r\n")])
def test_text_form(text):
    truth = ce.load_ground_truth(write("truth/set06/V000.txt", text).parent.parent)
    assert (truth.image.tolist(), truth.xywh.tolist()) == ([0, 1], [[5.5, 6, 7, 8], [1, 2, 3, 4]])
    assert truth.visible_box[0].tolist() == [5, 6, 7, 4]


@pytest.mark.parametrize("compressed", [False, True])
def test_every_truncation_is_refused(compressed):
    whole = write_vbb("set06/V000.vbb", VBB_OBJECTS, 60, do_compression=compressed).read_bytes()
    for size in range(0, len(whole), 13):
        assert "V000.vbb" in refusal("evaluate", write("set06/V000.vbb", whole[:size]), RESULTS)


def test_absurd_sizes_are_refused():
    whole = write_vbb("set06/V000.vbb", {}, 77).read_bytes()
    write(
        "set06/V000.vbb", whole.replace(struct.pack("<ii", 1, 77), struct.pack("<ii", 2**30, 2**30))
    )
    assert "claims" in refusal("evaluate", "set06", RESULTS)
    write("text/set06/V000.txt", VBB_TEXT.replace("nFrame=60", "nFrame=99999999999"))
    assert "limit" in refusal("evaluate", "text", RESULTS)


def test_parts_of_a_dataset():
    assert find_dataset("usatest01005").videos == (6004,)
    assert find_dataset("UsaTest02").videos == tuple(range(7000, 7012))
    assert [
        len(find_dataset(name).videos) for name in ("UsaTest", "UsaTrain", "Usa", "ETH", "Japan")
    ] == [
        66,
        71,
        137,
        3,
        73,
    ]
    with pytest.raises(ce.InputError, match="no part"):
        find_dataset("UsaTest06")


def test_the_built_in_image_list_is_the_kits():
    counts = expected("caltech/frame-counts")
    scored = DATASETS["UsaTest"].scored_frames
    ours = [(video_name(video), count) for video, count in scored.items()]
    assert ours == [(video, count // 30) for video, count in counts.items()]


def test_every_real_file_reads_as_scipy_reads_it(public):
    paths = sorted(public.glob("caltech/annotations/*/*.vbb"))
    assert len(paths) == 136
    for path in paths:
        annotation = scipy.io.loadmat(path, mat_dtype=True)["A"][0, 0]
        objects = [
            (f, o)
            for f, found in enumerate(annotation["objLists"][0])
            if f % 7 == 6
            for o in found.flat
        ]
        video = vbb.parse(open_file(path), 7)
        assert video.rows == [
            (f, *o["pos"][0], *o["posv"][0], o["occl"].item()) for f, o in objects
        ]
        assert video.labels == [
            annotation["objLbl"][0, int(o["id"].item()) - 1].item() for _, o in objects
        ]


def test_the_real_text_form_equals_its_mat_form(public):
    text, mat = (
        vbb.parse(open_file(public / "caltech" / name), 1)
        for name in ("annotations-vbbtext/set06/V018.txt", "annotations/set06/V018.vbb")
    )
    assert len(text.rows) > 40
    np.testing.assert_allclose(sorted(map(tuple, text.rows)), sorted(mat.rows), atol=1e-6, rtol=0)
    assert len(ce.load_ground_truth(public / "caltech/annotations-vbbtext", dataset="UsaTrain")) > 0
