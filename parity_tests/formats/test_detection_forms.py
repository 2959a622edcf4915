"""One detector, rewritten in every form that users bring, gives the devkit's figure."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.files import json_files
from support import FIXTURES, TRUTH, close, expected, headline, refusal, run, write

SCHEMES = {
    "kit": "set{s:02}_V{v:03}_I{f0:05}",
    "kit with extension": "set{s:02}_V{v:03}_I{f0:05}.jpg",
    "folders": "set{s:02}/V{v:03}/I{f0:05}",
    "images folder": "set{s:02}/V{v:03}/images/I{f0:05}",
    "from 0": "set{s:02}_V{v:03}_{f0}",
    "from 1": "set{s:02}_V{v:03}_{f1}",
    "bare from 0": "set{s:02}/V{v:03}/{f0}",
    "bare from 1": "set{s:02}/V{v:03}/{f1}",
    "squared": "test{s:02}_V{v:03}_{f0}_squared",
    "packed": "img{s:02}{v:02}{f0:04}",
}


class Rows(list):
    """(image from 1, name, x, y, w, h, score), read without the product's readers."""

    def __init__(self, folder, names, scheme="kit"):
        numbers = {name: number for number, name in enumerate(names, 1)}
        for path in sorted(folder.glob("*/*.txt")):
            for frame, *rest in (
                map(float, line.replace(",", " ").split()) for line in path.read_text().splitlines()
            ):
                parts = {
                    "s": int(path.parent.name[3:]),
                    "v": int(path.stem[1:]),
                    "f0": int(frame) - 1,
                    "f1": int(frame),
                }
                if number := numbers.get(SCHEMES["kit"].format(**parts)):
                    self.append((number, SCHEMES[scheme].format(**parts), *rest))

    def lines(self, path, template, head=""):
        files = {}
        for number, name, x, y, w, h, score in self:
            side = 640 if "squared" in name else 480
            values = {
                "n": number,
                "name": name,
                "x": x,
                "y": y,
                "w": w,
                "h": h,
                "s": score,
                "x2": x + w,
                "y2": y + h,
            }
            values |= {
                "fx": (x + w / 2) / 640,
                "fy": (y + h / 2) / side,
                "fw": w / 640,
                "fh": h / side,
            }
            files.setdefault(path.format(**values), [head]).append(template.format(**values) + "\n")
        for name, lines in files.items():
            write(name, "".join(lines))
        return path.split("/")[0]

    def coco(self, key, category, suffix=""):
        ids = [row[key] + suffix if key else row[key] for row in self]
        found = [
            {"image_id": i, "category_id": category, "bbox": row[2:6], "score": row[6]}
            for i, row in zip(ids, self, strict=True)
        ]
        return write("mine.json", found)

    def odgt(self):
        lines = {}
        for row in self:
            lines.setdefault(row[1], []).append({"box": row[2:6], "score": row[6], "tag": 1})
        return write(
            "mine.odgt",
            "\n\n".join(
                json.dumps({"ID": name, "dtboxes": boxes}) for name, boxes in lines.items()
            ),
        )


FORMS = {
    "indexed": lambda rows: rows.lines("mine.txt", "{n},{x},{y},{w},{h},{s}"),
    "indexed, reordered": lambda rows: rows.lines(
        "mine.csv", "{s},{n},{x},{y},{x2},{y2}", "score,index,x1,y1,x2,y2\n"
    ),
    "coco by number": lambda rows: rows.coco(0, 1),
    "coco, category 0": lambda rows: rows.coco(0, 0),
    "coco by name": lambda rows: rows.coco(1, 7, ".jpg"),
    "comp4": lambda rows: rows.lines(
        "mine/comp4_det_test_person.txt", "{name} {s} {x} {y} {x2} {y2}"
    ),
    "comp4, renamed": lambda rows: rows.lines("mine.txt", "{name} {s} {x} {y} {x2} {y2}"),
    "yolo": lambda rows: rows.lines("mine/labels/{name}.txt", "0 {fx} {fy} {fw} {fh} {s}"),
    "score first": lambda rows: rows.lines("mine/{name}.txt", "person {s} {x} {y} {x2} {y2}"),
    "score first, numbered": lambda rows: rows.lines("mine/{name}.txt", "0 {s} {x} {y} {x2} {y2}"),
    "score last": lambda rows: rows.lines("mine/{name}.txt", "Pedestrian {x} {y} {x2} {y2} {s}"),
    "per frame": lambda rows: rows.lines("mine/{name}.txt", "{x} {y} {w} {h} {s}"),
    "odgt": Rows.odgt,
    "csv": lambda rows: rows.lines(
        "mine.csv", "{name}.jpg,{x},{y},{w},{h},{s}", "image,x,y,w,h,score\n"
    ),
    "csv by number": lambda rows: rows.lines(
        "mine.csv", "{n},{x},{y},{w},{h},{s}", "image_id,x,y,width,height,score\n"
    ),
    "csv of corners": lambda rows: rows.lines(
        "mine.CSV",
        "{s};C:\\data\\{name}.png;person;{x};{x2};{y};{y2}",
        "My results\n\nConfidence;File Name;Label;XMin;XMax;YMin;YMax\n",
    ),
}


@pytest.fixture(scope="module")
def names():
    return ce.load_ground_truth(TRUTH).images.names


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_generated_detector(form, names, tidy):
    assert headline(TRUTH, FORMS[form](Rows(tidy.folder, names))) == tidy.score


@pytest.mark.parametrize("name", ["RPN+BF", "CCF"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_real_detector(form, name, public, usa_test):
    path = FORMS[form](Rows(public / "caltech/res" / name, usa_test.images.names))
    result = ce.evaluate(usa_test, ce.load_detections(path, usa_test))
    assert result.value() == close(
        expected("caltech/usatest")["results"][name]["Reasonable"]["lamr"], 1e-9
    )


@pytest.mark.parametrize("form", ["yolo", "comp4", "coco by name"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_naming_scheme(scheme, form, names, tidy):
    if (scheme, form) == ("kit with extension", "coco by name"):
        scheme = "kit"
    assert headline(TRUTH, FORMS[form](Rows(tidy.folder, names, scheme))) == tidy.score


def test_names_that_do_not_settle_the_frame_base():
    for frame in (28, 29, 30, 31):
        write(f"mine/set06_V000_{frame}.txt", f"person 0.{frame} 10 10 50 100")
    assert "--frame-base" in refusal("evaluate", TRUTH, "mine")
    truth = ce.load_ground_truth(TRUTH)
    assert [
        ce.load_detections("mine", truth, frame_base=base).score.tolist() for base in (0, 1)
    ] == [[0.29], [0.3]]
    write("mine/set06_V000_0.txt")
    assert ce.load_detections("mine", truth).score.tolist() == [0.29]


@pytest.mark.parametrize("stray", ["set06_V000_I99029", "set06_V099_I00029", "set06_V00_I00029"])
def test_an_unknown_image_shows_both_spellings(stray):
    for name in ("set06_V000_I00029", stray):
        write(f"mine/{name}.txt", "person 0.9 10 10 50 100")
    message = refusal("evaluate", TRUTH, "mine")
    assert stray in message
    assert "the nearest name there is 'set0" in message


def test_other_videos_of_the_benchmark_are_left_out(names, tidy):
    path = FORMS["comp4"](Rows(tidy.folder, names))
    assert headline(TRUTH, path, "--dataset", "UsaTest02") == headline(
        TRUTH, tidy.folder, "--dataset", "UsaTest02"
    )


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar", "folder"])
def test_archives_nesting_and_litter(kind, tidy):
    shutil.copytree(tidy.folder, "outer/Mine/inner")
    for litter in (
        "Mine/.DS_Store",
        "__MACOSX/Mine/inner/set06/._V000.txt",
        "Mine/inner/set06/._V000.txt",
    ):
        write(f"outer/{litter}", b"\0\5\x16\7\xff")
    Path("outer/Mine/inner/set06/V000.txt").rename("outer/Mine/inner/set06/V000.TXT")
    path = "outer" if kind == "folder" else shutil.make_archive("outer", kind, "outer")
    truth = (
        TRUTH
        if kind == "folder"
        else shutil.make_archive("truth", kind, TRUTH.parent, "annotations")
    )
    assert headline(truth, path) == tidy.score
    assert ce.load_detections(path, ce.load_ground_truth(truth)).name == "outer"


@pytest.mark.parametrize("form", ["indexed", "coco by number", "csv", "odgt"])
def test_gzip_and_bom(form, names, tidy):
    path = Path(FORMS[form](Rows(tidy.folder, names)))
    packed = write(
        f"{path}.GZ", gzip.compress(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    )
    assert headline(TRUTH, packed) == tidy.score


SAVINGS = {
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(",", "\t"),
    "padded": lambda text: "  " + text.replace(",", " ,  ").replace("\n", " \n "),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "trailing comma": lambda text: text.replace("\n", ",\n"),
    "quoted": lambda text: "".join(
        '"' + line.replace(",", '","') + '"\n' for line in text.splitlines()
    ),
    "title and header": lambda text: f"Run 2 of 3, epoch 40\n,,,\nA,B,C,D,E,F\n{text}",
    "unnamed columns": lambda text: f"0,1,2,3,4,5\n{text}",
    "blank rows and comments": lambda text: (
        "% by me\n\n" + text.replace("\n", "\n\n,,,,,\n # note\n")
    ),
    "no last newline": lambda text: text.strip(),
}


@pytest.mark.parametrize("form", ["kit", "indexed", "comp4", "yolo", "score first"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_files_as_people_save_them(saving, form, names, tidy):
    path = Path(
        shutil.copytree(tidy.folder, "mine")
        if form == "kit"
        else FORMS[form](Rows(tidy.folder, names))
    )
    for file in [path] if path.is_file() else list(path.rglob("*.txt")):
        write(file, SAVINGS[saving](file.read_text().replace(" ", ",")))
    assert headline(TRUTH, path) == tidy.score


@pytest.mark.parametrize("rows", ['1,"1,010",2.5,30,60,1', "1;1.010;2,5;30;60;1"])
def test_thousands_separators_are_refused(rows):
    assert "thousands separators" in refusal("evaluate", TRUTH, write("mine.txt", rows))


def test_typed_classes_and_totals():
    table = "image,class,x,y,w,h\na,Café,1,1,5,5\nb,Cafe\u0301,1,1,5,5\n"
    assert ce.load_ground_truth(write("truth.csv", table)).classes == ("Café",)
    assert "line 4 is a row of totals" in refusal(
        "evaluate", write("truth.csv", table + "Total,,2,2,10,10"), "."
    )


def test_other_encodings_are_refused_by_name():
    assert "Save it as UTF-8" in refusal(
        "evaluate", TRUTH, write("mine.txt", "1,2,3,4,5,6".encode("utf-16"))
    )


def test_options_override_guesses(names, tidy):
    rows = Rows(tidy.folder, names)
    assert (
        headline(TRUTH, rows.lines("a.txt", "{n},{x},{y},{x2},{y2},{s}"), "--boxes", "xyxy")
        == tidy.score
    )
    assert (
        headline(
            TRUTH,
            rows.lines("b.txt", "{n},{fx},{fy},{fw},{fh},{s}"),
            "--boxes",
            "cxcywh",
            "--relative",
        )
        == tidy.score
    )
    assert (
        headline(TRUTH, rows.lines("c.dat", "{n},{x},{y},{w},{h},{s}"), "--format", "indexed")
        == tidy.score
    )
    doubled = np.loadtxt("c.dat", delimiter=",") * [1, 2, 4, 2, 4, 1] - [1, 0, 0, 0, 0, 0]
    np.savetxt("d.txt", doubled)
    assert headline(TRUTH, "d.txt", "--scale", 0.5, 0.25, "--frame-base", 0) == tidy.score
    assert "--frame-base 0" in refusal("evaluate", TRUTH, "d.txt")


def test_several_classes(names, tidy):
    folder = Rows(tidy.folder, names).lines(
        "mine/{name}.txt", "3 {fx} {fy} {fw} {fh} {s}\n5 0.5 0.5 0.1 0.3 99"
    )
    assert "--class" in refusal("evaluate", TRUTH, folder)
    assert headline(TRUTH, folder, "--class", 3) == tidy.score
    assert (
        headline(TRUTH, folder, "--classes", write("data.yaml", "names: {3: person, 5: no}"))
        == tidy.score
    )


def test_one_line_says_how_each_input_was_read(names, tidy):
    truth, found = run(
        "evaluate", TRUTH, FORMS["yolo"](Rows(tidy.folder, names, "from 1"))
    ).stderr.splitlines()
    assert "vbb" in truth
    assert all(
        words in found
        for words in ("YOLO", "fractions of the image", "frames from 1", "have no file")
    )


def test_yolo_without_confidences():
    write("mine/set06_V000_I00029.txt", "0 0.5 0.5 0.1 0.2")
    assert "save_conf" in refusal("evaluate", TRUTH, "mine")


@pytest.mark.parametrize("name", ["mine.pkl", "mine.bin"])
def test_pickles_are_refused(name):
    assert "can run any code" in refusal("evaluate", TRUTH, write(name, pickle.dumps([1])))


def test_json_errors_name_the_place():
    assert "$[0].bbox" in refusal(
        "evaluate", TRUTH, write("a.json", [{"image_id": 1, "bbox": [1, 2, 3], "score": 1}])
    )
    assert "line 2, near" in refusal(
        "evaluate", TRUTH, write("b.json", '[\n{"image_id": 1, "bbox": [NaN, 2, 3, 4]}]')
    )


def test_json_is_read_whole_wherever_its_parts_are_cut(monkeypatch):
    monkeypatch.setattr(json_files, "_PART_BYTES", 1)
    found = [{"image_id": 1, "bbox": [1, 2, 3, 4], "score": score} for score in range(5)]
    found[2] = {"segmentation": {"counts": "},"}} | found[2]
    truth = ce.load_ground_truth(TRUTH)
    assert ce.load_detections(write("a.json", found), truth).score.tolist() == list(range(5))
    lines = [
        {"ID": truth.images.names[n], "dtboxes": [{"box": [1, 2, 3, 4], "score": n}]}
        for n in range(3)
    ]
    assert ce.load_detections(
        write("a.odgt", "\n".join(map(json.dumps, lines))), truth
    ).score.tolist() == [0, 1, 2]


def test_numbers_that_may_be_ids_or_names():
    truth = FIXTURES / "citypersons/edge/baseline_gt.json"  # its image 1 is named "0"
    assert headline(
        truth, write("a.json", [{"image_id": "1", "bbox": [20, 50, 40, 100], "score": "1"}])
    ) == close(0.75)
    fits_by_id = write("a.csv", "image_id,x,y,w,h,score\n1,20,50,40,100,1")
    assert headline(truth, fits_by_id) == close(0.75)
    fits_nothing = write("b.csv", "image_id,x,y,w,h,score\n1,900,50,40,100,1")
    assert "--match-images name" in refusal("evaluate", truth, fits_nothing)
