"""Masks are read unchanged or refused by name, and all of them decide the protocol."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import caltech_eval as ce
from support import refusal, run_json, write

TRUTH = np.uint8([[0, 1], [2, 2]])
PREDICTED = np.uint8([[0, 1], [1, 2]])
MATRIX = [[1, 0, 0], [0, 1, 0], [0, 1, 1]]
BLACK, RED, GREEN = (0, 0, 0), (200, 0, 0), (0, 200, 0)
GREY_PNG, RGB_PNG = 0, 2  # colour types in a PNG's header


def save(path, pixels, palette=None, **options):
    picture = Image.fromarray(np.asarray(pixels, getattr(pixels, "dtype", np.uint8)))
    if palette:
        picture.putpalette([channel for colour in palette for channel in colour])
    picture.save(write(path), **options)
    return path


def raw_png(path, bits, colour_type, row):
    """Pillow cannot write these forms. The mask has two equal rows of two pixels."""
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", 2, 2, bits, colour_type, 0, 0, 0),
        b"IDAT": zlib.compress((b"\0" + row) * 2),
        b"IEND": b"",
    }
    content = b"\x89PNG\r\n\x1a\n"
    for name, data in chunks.items():
        content += struct.pack(">I", len(data)) + name + data
        content += struct.pack(">I", zlib.crc32(name + data))
    write(path, content)


def save_npy(path, pixels):
    np.save(write(path), pixels)


OPAQUE = np.full_like(PREDICTED, 255)
READABLE = {
    "16 bits.png": lambda path: save(path, PREDICTED.astype(np.uint16)),
    "32 bits.tif": lambda path: save(path, PREDICTED.astype(np.int32)),
    "packed.tif": lambda path: save(path, PREDICTED, compression="tiff_lzw"),
    "grey.bmp": lambda path: save(path, PREDICTED),
    "grey as RGB.png": lambda path: save(path, np.dstack([PREDICTED] * 3)),
    "opaque.png": lambda path: save(path, np.dstack([PREDICTED] * 3 + [OPAQUE])),
    "clear background.png": lambda path: save(
        path, np.dstack([PREDICTED, OPAQUE * (PREDICTED > 0)])
    ),
    "palette.png": lambda path: save(path, PREDICTED, [BLACK, RED, GREEN]),
    "int64.npy": lambda path: save_npy(path, PREDICTED.astype(np.int64)),
    "batch of one.npy": lambda path: save_npy(path, PREDICTED[None]),
}
SECOND_PAGE = {"save_all": True, "append_images": [Image.fromarray(TRUTH)]}
REFUSED = {
    "GIF": ("a.gif", lambda path: save(path, PREDICTED)),
    "JPEG file": ("a.jpg", lambda path: save(path, PREDICTED)),
    "is a JPEG": ("a.png", lambda path: save(path, PREDICTED, format="JPEG")),
    "as JPEG": ("a.tif", lambda path: save(path, PREDICTED, compression="jpeg")),
    "2 pages": ("a.tif", lambda path: save(path, PREDICTED, **SECOND_PAGE)),
    "16-bit colour": ("a.png", lambda path: raw_png(path, 16, RGB_PNG, b"\0\1" * 6)),
    "4-bit grey": ("a.png", lambda path: raw_png(path, 4, GREY_PNG, b"\x12")),
    "2-bit grey": ("a.png", lambda path: raw_png(path, 2, GREY_PNG, b"\x60")),
    "floats": ("a.tif", lambda path: save(path, PREDICTED.astype(np.float32))),
    "float64": ("a.npy", lambda path: save_npy(path, PREDICTED / 2)),
    "shape (3, 2, 2)": ("a.npy", lambda path: save_npy(path, [PREDICTED] * 3)),
    "alpha": ("a.png", lambda path: save(path, np.dstack([0 * TRUTH] * 3 + [PREDICTED]))),
    "16 bits": ("a.npy", lambda path: save_npy(path, PREDICTED.astype(np.int64) << 20)),
}


@pytest.mark.parametrize("name", READABLE)
def test_readable_masks(name):
    READABLE[name](name)
    assert ce.segment(save("truth.png", TRUTH), name).matrix.tolist() == MATRIX


@pytest.mark.parametrize("cause", REFUSED)
def test_other_masks_are_refused_by_name(cause):
    name, writer = REFUSED[cause]
    writer(f"mine/{name}")
    save("truth/a.png", TRUTH)
    assert cause in refusal("segment", "truth", "mine")
    assert cause in refusal("segment", "truth/a.png", f"mine/{name}")


@pytest.mark.parametrize("name", ["00", "99"])
def test_one_mask_among_blank_ones_makes_the_set_binary(name):
    for number in range(1, 61):
        for side in ("truth", "mine"):
            save(f"{side}/{number:02}.png", [[0, 0]])
    save(f"truth/{name}.png", [[255, 255]])
    save(f"mine/{name}.png", [[0, 255]])
    (result,) = run_json("segment", "truth", "mine")["results"]
    assert result["confusion_matrix"] == [[120, 0], [1, 1]]
    assert result["decisions"][0]["reason"] == "the true masks have only black and white"


@pytest.mark.parametrize("name", ["a", "z"])
def test_one_mask_of_background_and_void_does_not(name):
    save("truth/m.png", TRUTH)
    save("mine/m.png", PREDICTED)
    save(f"truth/{name}.png", [[0, 255]])
    save(f"mine/{name}.png", [[0, 1]])
    assert ce.segment("truth", "mine").matrix.tolist() == [[2, 0, 0], *MATRIX[1:]]


def test_two_class_names_keep_the_foreground():
    mask = save("a.png", [[0, 255]])
    assert ce.segment(mask, mask, classes=["skin", "mole"]).per_class["mole"]["iou"] == 1


def test_foreground_as_1_in_some_masks_and_255_in_others():
    for name, white in (("a", 1), ("b", 255)):
        save(f"truth/{name}.png", [[0, white]])
        save(f"mine/{name}.png", [[0, 1]])
    assert "--protocol binary" in refusal("segment", "truth", "mine")
    assert ce.segment("truth", "mine", "binary").matrix.tolist() == [[2, 0], [0, 2]]


def test_conflicting_palettes():
    truth = save("truth.png", TRUTH, [BLACK, RED, GREEN])
    mine = save("mine.png", np.uint8([0, 2, 1])[PREDICTED], [BLACK, GREEN, RED])
    assert "--palette colours" in refusal("segment", truth, mine)
    assert ce.segment(truth, mine, palette="colours").matrix.tolist() == MATRIX
    assert np.trace(ce.segment(truth, mine, palette="index").matrix) == 2


def test_grey_levels_that_became_a_palette():
    levels = np.uint8([0, 5, 9])
    truth = save("truth.png", levels[TRUTH])
    mine = save("mine.png", PREDICTED, [(level,) * 3 for level in levels.tolist()])
    assert "--palette colours" in refusal("segment", truth, mine)
    assert ce.segment(truth, mine, palette="colours").matrix.tolist() == MATRIX


def test_red_on_black_is_not_taken_for_isprs():
    mask = save("a.png", [[BLACK, (255, 0, 0)]])
    assert "--colours" in refusal("segment", mask, mask)


@pytest.mark.parametrize(
    "table",
    [
        "void 0 0 0\nred car 200 0 0\ntree 0 200 0",
        "0 void 0 0 0\n2 tree 0 200 0\n1 red car 200 0 0",
        "name,r,g,b\nvoid,0,0,0\n#old,4,4,4\nred car,200,0,0\ntree,0,200,0",
        "name\tr\tg\tb\nvoid\t\t0\t0\t0\nred car\t200\t0\t0\ntree\t\t0\t200\t0",
        "void: (0, 0, 0)\nred car: (200, 0, 0)\ntree: (0, 200, 0)",
        "# label:color_rgb:parts:actions\nvoid:0,0,0::\nred car:200,0,0::\ntree:0,200,0::",
        'name,color\nvoid,"(0, 0, 0)"\nred car,"(200, 0, 0)"\ntree,"(0, 200, 0)"',
        "Category,Color R,Color G,Color B\nvoid,0,0,0\nred car,200,0,0\ntree,0,200,0",
        "0,1,2,3\nvoid,0,0,0\nred car,200,0,0\ntree,0,200,0",
        "GIMP Palette\nName: mine\n#\n0 0 0 void\n200 0 0 red car\n#9 9 9 old\n0 200 0 tree",
        "# name R G B (0-255)\nvoid 0 0 0\nred car 200 0 0\ntree 0 200 0",
        "species,b,g,r\nvoid,0,0,0\nred car,0,0,200\ntree,0,200,0",
        "r,g,b,name\n0,0,0,void\n200,0,0,red car\n0,200,0,tree",
        "My colours;;;\nB;G;R;Name\n0;0;0;void\n0;0;2.00E+02;red car\n0;200;0;tree",
        "id,name,r,g,b,checked\n2,tree,0,200,0,yes\n0,void,0,0,0,no\n1,red car,200,0,0,no",
    ],
)
def test_a_table_of_colours(table):
    truth = save("truth.png", [[BLACK, RED], [GREEN, GREEN]])
    result = ce.segment(truth, save("mine.png", PREDICTED), colours=write("colours.csv", table))
    assert (result.classes, result.matrix.tolist()) == (["void", "red car", "tree"], MATRIX)


@pytest.mark.parametrize("names", [["Gleason 3", "Gleason 4"], ["zone 1", "area 2"]])
def test_colours_whose_names_end_in_numbers(names):
    mask = save("truth.png", [[BLACK, RED]])
    table = write("colours.txt", "1 {} 0 0 0\n2 {} 200 0 0".format(*names))
    assert ce.segment(mask, mask, colours=table).classes == names


@pytest.mark.parametrize("names", [["1 cent", "2 cent", "1 euro"], ["4:3", "16:9", "1:1"]])
def test_colours_whose_names_begin_with_numbers(names):
    mask = save("truth.png", [[BLACK, RED, GREEN]])
    table = write("colours.txt", "{} 0 0 0\n{} 200 0 0\n{} 0 200 0".format(*names))
    assert ce.segment(mask, mask, colours=table).classes == names


@pytest.mark.parametrize("heading", ["id", "class"])
def test_colours_with_ids_and_no_names(heading):
    table = write("colours.csv", f"{heading},r,g,b\n1,200,0,0\n0,0,0,0")
    masks = save("truth.png", [[BLACK, RED, RED]]), save("found.png", [[0, 1, 1]])
    assert ce.segment(*masks, colours=table).matrix.tolist() == [[1, 0], [0, 2]]


def test_a_name_with_a_comma_in_a_table_of_colours():
    mask = save("truth.png", [[BLACK, RED]])
    table = write("colours.csv", "name,r,g,b\nsky,0,0,0\ncar, van,200,0,0")
    assert ce.segment(mask, mask, colours=table).classes == ["sky", "car, van"]


def test_a_colour_with_the_id_255():
    masks = save("truth.png", [[BLACK, RED]]), save("mine.png", [[0, 0]])
    table = write("colours.csv", "id,name,r,g,b\n255,void,0,0,0\n0,car,200,0,0")
    assert ce.segment(*masks, colours=table).matrix.tolist() == [[1]]
    write(table, table.read_text().replace("void", "sky"))
    assert "255 may be a class" in refusal("segment", *masks, "--colours", table)


def test_colours_that_cannot_be_used():
    mask = save("truth.png", [[BLACK, RED]])
    arguments = "segment", mask, mask, "--colours", write("colours.txt", "sky 0 0 0\ncar 200 0 0")
    assert "'sky' is class 0" in refusal(*arguments, "--classes", write("names.txt", "car\nsky"))
    write("colours.txt", "sky 0 0 0 255\ncar 200 0 0 255")
    assert "fourth channel" in refusal(*arguments)
    write("colours.txt", "sky,0,0,0,0\ncar,200,0,0,1")
    assert "unknown colour" in refusal(*arguments)
    write("colours.txt", "name b g r\nsky 0 0 0\ncar 0 0 200")
    assert "another order" in refusal(*arguments)
    write("colours.txt", "name,r,g,b\nsky,0,0,0\ncar,0.8,0,0")
    assert "whole numbers" in refusal(*arguments)


def test_equal_names_in_two_folders_are_two_images():
    for folder, label in (("left", 1), ("right", 2)):
        save(f"truth/{folder}/a.png", [[0, label]])
        save_npy(f"mine/{folder}/a.npy", [[0, label]])
    assert ce.segment("truth", "mine").matrix.tolist() == np.diag([2, 1, 1]).tolist()
    save("flat/a.png", [[0, 1]])
    assert "left/a.png or for right/a.png" in refusal("segment", "truth", "flat")


def test_a_negative_label_can_be_left_out():
    save_npy("truth.npy", [[-100, 1, 300]])
    save_npy("mine.npy", [[1, 1, 300]])
    assert "label -100" in refusal("segment", "truth.npy", "mine.npy")
    assert ce.segment("truth.npy", "mine.npy", ignore=-100).classes == ["1", "300"]


def test_255_among_many_classes():
    save_npy("a.npy", [[254, 255, 256]])
    assert "may be a class" in refusal("segment", "a.npy", "a.npy")
    assert ce.segment("a.npy", "a.npy", ignore=-1).matrix.sum() == 3


def test_options_without_effect_and_plots_among_the_masks_are_refused():
    mask = save("truth/a.png", TRUTH)
    refusal("segment", mask, mask, "--palette", "index")
    refusal("segment", mask, mask, "--images", write("list.txt", "a"))
    refusal("segment", "truth", "truth", "--plot", "truth/matrix.png")


def test_a_matrix_that_grows_from_small_batches():
    random = np.random.default_rng(0)
    truth = np.sort(random.integers(300, size=2000))
    predicted = random.integers(truth + 1)
    matrix = ce.ConfusionMatrix(ignore=7)
    for batch in np.split(np.arange(2000), 100):
        matrix.update(truth[batch], predicted[batch])
    wanted = np.zeros((300, 300), dtype=int)
    np.add.at(wanted, (truth[truth != 7], predicted[truth != 7]), 1)
    assert matrix.compute().matrix.tolist() == wanted.tolist()


@pytest.mark.parametrize("grey", [1, 2, 128, 254])
def test_one_grey_pixel_does_not_make_the_foreground_ignored(grey):
    truth = np.zeros((40, 40), np.uint8)
    truth[:10] = 255
    truth[10, 0] = grey
    masks = save("truth.png", truth), save("empty.png", truth * 0)
    assert "--threshold 128" in refusal("segment", *masks)
    (result,) = run_json("segment", *masks, "--threshold", 128)["results"]
    assert result["per_class"]["foreground"]["iou"] == 0
    assert ce.segment(*masks, threshold=128).matrix[1].sum() == 400 + (grey >= 128)


def test_a_probability_map_needs_a_threshold():
    masks = save("truth.png", [[0, 0], [255, 255]]), save("mine.png", [[3, 130], [127, 250]])
    assert "--threshold" in refusal("segment", *masks)
    assert ce.segment(*masks, threshold=128).matrix.tolist() == [[1, 1], [1, 1]]
    assert ce.segment(*masks, threshold=100).matrix.tolist() == [[1, 1], [0, 2]]
    assert "Half is 128" in refusal("segment", *masks, "--threshold", 0.5)


def test_sparse_labels_among_ignored_pixels_are_classes():
    truth = np.full((10, 10), 255, np.uint8)
    truth[0, :6] = [0, 0, 1, 1, 2, 2]
    result = ce.segment(save("truth.png", truth), save("mine.png", truth % 255))
    assert result.matrix.tolist() == (2 * np.eye(3)).tolist()


@pytest.mark.parametrize("levels", [[1, 2, 3], [0, 127, 255]])
def test_classes_that_are_numbered_in_another_way(levels):
    masks = save("truth.png", np.uint8(levels)[TRUTH]), save("mine.png", PREDICTED)
    assert "--protocol plain" in refusal("segment", *masks)
    assert ce.segment(*masks, "plain").metrics["overall_accuracy"] < 0.75


def test_a_list_chooses_the_masks():
    for name in "ab":
        save(f"truth/{name}.png", TRUTH)
    save("found/a.png", PREDICTED)
    assert "no mask for b.png" in refusal("segment", "truth", "found")
    save("found/c.png", TRUTH)
    chosen = ce.segment("truth", "found", images=write("val.txt", "# the list\na.jpg\n"))
    assert chosen.matrix.tolist() == MATRIX
    save("found/b.png", TRUTH)
    assert "c.png has no ground truth" in refusal("segment", "truth", "found")


def test_one_mask_for_two_images():
    for folder in ("day", "night"):
        save(f"truth/{folder}/a.png", TRUTH)
    save("found/a.png", PREDICTED)
    assert "for day/a.png or for night/a.png" in refusal("segment", "truth", "found")
