"""groundTruth objects and datastores: real files, and objects in the shape that mat-io gives."""

import enum

import numpy as np
import pandas as pd
import pytest
import scipy.io
from matio.utils.matclass import MatlabCanonicalEmpty, MatlabOpaque

import caltech_eval as ce
from caltech_eval.formats.matlab.format import choose_variable, workspace_of
from support import expected, headline, refusal, run, write

LabelType = enum.Enum("labelType", "Rectangle Line Cuboid Scene PixelLabel")
BOX = [10.5, 20.0, 30.0, 40.0]
OTHER_BOX = [60.0, 20.0, 30.0, 40.0]
EMPTY = np.zeros((0, 0))
ANSWERS = {key: value for key, value in expected("matlab-labels").items() if key != "produced_by"}

# ---- Real files


@pytest.mark.parametrize("key", [key for key, answer in ANSWERS.items() if answer["classes"]])
def test_real_objects(key, public):
    answer = ANSWERS[key]
    name, variable = key.split(":")
    truth = ce.load_ground_truth(public / "matlab-labels" / name)
    assert f"variable {variable}" in truth.notes[0]
    assert (len(truth.images), len(set(truth.image))) == (answer["rows"], answer["rows_with_boxes"])
    assert (truth.classes, truth.protocol) == (tuple(answer["classes"]), "matlab")
    for label, of_class in enumerate(answer["classes"].values()):
        own = truth.take(truth.label == label)
        assert len(own) == of_class["boxes"]
        assert [own.image[0], own.xywh[0].tolist()] == of_class["first_row_and_box"]


@pytest.mark.parametrize(
    ("name", "first_image"),
    [
        ("gt_images_sublabels_R2021a", "3.jpg"),
        ("combined_datastore_R2022a", "image_00015.jpg"),
        ("gt_video_R2025a", "visiontraffic_000001"),
        ("box_datastore_seven_classes", "1"),
    ],
)
def test_real_image_names(name, first_image, public):
    assert ce.load_ground_truth(public / f"matlab-labels/{name}.mat").images.names[0] == first_image


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gt_multisignal_R2023a", "groundTruthMultisignal object. Save"),
        ("gt_pixels_datastore_source_R2020b", "no rectangle labels, only undefined (PixelLabel)"),
        ("instance_metrics_R2024b", "holds no table or struct array of ground truth"),
    ],
)
def test_real_objects_without_boxes(name, message, public):
    assert message in refusal("evaluate", public / f"matlab-labels/{name}.mat", ".")


def test_detections_by_row_and_by_name(public):
    labels = public / "matlab-labels/gt_video_R2025a.mat"
    truth = ce.load_ground_truth(labels)
    rows = [truth.xywh[truth.image == image] for image in range(len(truth.images))]
    for name, kept in [("all", rows), ("training", [boxes for boxes in rows if len(boxes)])]:
        scores = [np.full((len(boxes), 1), 0.9) for boxes in kept]
        scipy.io.savemat(f"{name}.mat", {"results": struct(Boxes=kept, Scores=scores)})
    assert headline(labels, "all.mat") == 0
    message = refusal("evaluate", labels, "training.mat")
    assert "training tables" in message
    assert "4 have boxes" in message

    run("convert", labels, "all.mat", "--to", "coco", "-o", "found.json")
    assert headline(labels, "found.json") == 0
    x, y, w, h = truth.xywh[0]
    name = truth.images.names[truth.image[0]]
    write("one.csv", f"image,x,y,w,h,score\n{name}.png,{x},{y},{w},{h},0.9\n")
    assert round(headline(labels, "one.csv"), 6) == 0.75


# ---- Objects in the shape that mat-io gives


def cell(*items):
    column = np.empty((len(items), 1), dtype=object)
    for row, item in enumerate(items):
        column[row, 0] = item
    return column


def struct(**fields):
    columns = {name: cell(*values) for name, values in fields.items()}
    array = np.empty(next(iter(columns.values())).shape, dtype=[(name, object) for name in fields])
    for name, column in columns.items():
        array[name] = column
    return array


def record(**fields):
    return struct(**{name: [value] for name, value in fields.items()})


def text(value):
    return np.array([value])


def boxes(*rows):
    return np.array(rows)


def opaque(classname, **content):
    return MatlabOpaque({"any": record(**content)}, classname)


def source(kind, paths):
    return record(Source=paths, TimeStamps=EMPTY, SourceType=np.array([[kind]]))


def image_store(*paths):
    return MatlabOpaque(
        {"UnResolvedFiles": cell(*map(text, paths))}, "matlab.io.datastore.ImageDatastore"
    )


def definitions(**types):
    return struct(
        Name=list(map(text, types)),
        Type=[cell(LabelType[one]) for one in types.values()],
        Group=[EMPTY] * len(types),
    )


def labeled(label_definitions, data, data_source=EMPTY):
    return opaque(
        "groundTruth",
        DataSource=data_source,
        LabelDefinitions=label_definitions,
        LabelData=struct(**data),
    )


def one_car(data_source=EMPTY, box=BOX):
    return labeled(definitions(car="Rectangle"), {"car": [boxes(box), EMPTY]}, data_source)


def box_store():
    labels = pd.Categorical(["van", "car"], ["van", "bus", "car"])
    rows = np.hstack(
        [cell(MatlabCanonicalEmpty(), boxes(BOX, OTHER_BOX)), cell(MatlabCanonicalEmpty(), labels)]
    )
    return opaque("boxLabelDatastore", InMemoryDatastore=record(InMemoryData=rows))


def combined(*stores):
    return opaque("matlab.io.datastore.CombinedDatastore", UnderlyingDatastores=cell(*stores).T)


def transformed(store):
    return opaque("matlab.io.datastore.TransformedDatastore", UnderlyingDatastores=cell(store))


def read(named=None, **variables):
    workspace = workspace_of(variables, is_truth=True)
    return workspace.readable[choose_variable(workspace, named, True, "work.mat")]


def test_a_column_that_mixes_matrices_and_structs():
    wheels = struct(Position=[boxes([1.0, 2.0, 3.0, 4.0])])
    entries = [
        boxes(BOX, OTHER_BOX),
        EMPTY,
        struct(
            Position=[boxes(BOX), boxes(OTHER_BOX)], colour=[text("red"), MatlabCanonicalEmpty()]
        ).T,
        struct(Position=[]),
        struct(wheel=[wheels], Position=[boxes(OTHER_BOX)]),
        MatlabCanonicalEmpty(),
    ]
    truth = read(gTruth=labeled(definitions(car="Rectangle"), {"car": entries}))
    assert (len(truth.images), truth.image.tolist()) == (6, [0, 0, 2, 2, 4])
    assert truth.xywh.tolist() == [BOX, OTHER_BOX, BOX, OTHER_BOX, OTHER_BOX]


def test_classes_are_chosen_by_type_and_found_by_name():
    types = definitions(car="Rectangle", lane="Line", sunny="Scene", bus="Rectangle")
    data = {
        "Time": [np.array([[0]], dtype="timedelta64[s]")],
        "bus": [boxes(OTHER_BOX)],
        "lane": [boxes(BOX)],  # in the shape of a box
        "sunny": [np.array([[True]])],
        "car": [boxes(BOX)],
    }
    truth = read(gTruth=labeled(types, data))
    assert (truth.label_names, truth.xywh.tolist()) == (["car", "bus"], [BOX, OTHER_BOX])
    assert "lane (Line), sunny (Scene)" in truth.caveats[0]


@pytest.mark.parametrize(
    ("data_source", "names"),
    [
        (
            source("ImageSequence", cell(text("C:\\d\\a1\\1.jpg"), text("C:\\d\\a2\\1.jpg"))),
            ("a1/1.jpg", "a2/1.jpg"),
        ),
        (source("ImageDatastore", image_store("/d/b.png", "/d/a.png")), ("b.png", "a.png")),
        (source("ImageDatastore", image_store("/only/a/folder")), ("1", "2")),
        (source("VideoReader", text("/d/road.avi")), ("road_000001", "road_000002")),
        (source("CustomReader", text("reader")), ("1", "2")),
        (text("/d/missing.avi"), ("1", "2")),
    ],
)
def test_image_names_come_from_the_data_source(data_source, names):
    assert read(gTruth=one_car(data_source)).images.names == names


def test_datastores():
    alone = read(labels=box_store())
    assert (alone.classes, alone.image.tolist()) == (("van", "bus", "car"), [1, 1])
    nested = read(data=combined(combined(box_store()), image_store("d/1.jpg", "d/2.jpg")))
    assert (nested.images.names, nested.label_names) == (("1.jpg", "2.jpg"), ["van", "car"])


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (transformed(box_store()), "TransformedDatastore.*Save"),
        (combined(transformed(image_store("a.jpg")), box_store()), "TransformedDatastore"),
        (combined(image_store("a.jpg")), "Save the one boxLabelDatastore"),
        (labeled(definitions(box="Cuboid"), {"box": [boxes(BOX)]}), r"only box \(Cuboid\)"),
        (MatlabOpaque({}, "groundTruth"), "layout that is not known"),
        (definitions(car="Rectangle"), "label definitions"),
        (
            pd.DataFrame({"Name": ["car"], "Type": [LabelType.Rectangle], "Group": [EMPTY]}),
            "label definitions",
        ),
    ],
)
def test_what_is_refused_by_name(value, message):
    with pytest.raises(ce.InputError, match=f"variable mine: .*{message}"):
        read(mine=value)
    with pytest.raises(ce.InputError, match=f"variable mine: .*{message}"):
        read("mine", mine=value, other=one_car())
    assert len(read(mine=value, other=one_car())) == 1


def test_a_variable_is_asked_for_only_if_the_candidates_differ_and_none_was_named():
    table = struct(car=[boxes(BOX), EMPTY])
    assert len(read(gTruth=one_car(), labels=table)) == 1
    variables = {"gTruth": one_car(box=OTHER_BOX), "labels": table, "count": np.array([[3.0]])}
    with pytest.raises(ce.InputError, match=r"gTruth, labels\. Name one"):
        read(**variables)
    assert read("gTruth", **variables).xywh.tolist() == [OTHER_BOX]
    with pytest.raises(ce.InputError, match="count does not hold ground truth") as error:
        read("count", **variables)
    assert "Name one" not in str(error.value)
