"""Lists of classes and of images, and tables of boxes, as people save and type them."""

import pytest

import caltech_eval as ce
from support import write

TRUTH = "image,class,x,y,w,h\na.jpg,cat,10,10,40,40\nb.jpg,hot dog,10,10,40,40\n"
YOLO_ROWS = {"a": "0 0.3 0.3 0.4 0.4 0.9", "b": "1 0.3 0.3 0.4 0.4 0.8"}


def precision_with(class_list, name="list.csv"):
    truth = ce.load_ground_truth(write("truth.csv", TRUTH), image_size=(100, 100))
    for image, row in YOLO_ROWS.items():
        write(f"mine/{image}.txt", row)
    found = ce.load_detections("mine", truth, classes=write(name, class_list))
    return ce.evaluate(truth, found).average_precision


@pytest.mark.parametrize(
    "text",
    [
        "cat\nhot dog",
        "\ufeffCat \r\n\r\nhot\xa0dog.\r\n",
        "id;name\n1;hot dog\n0;cat",
        "My classes\n\n0,cat\n1,hot dog",
        "sep=,\n0.0,cat\n1.00E+00,hot dog",
        "My classes\n0 cat\n1 hot dog",
        "hot dog,1\ncat,0",
        "Species;ID\nhot dog;1\ncat;0",
        "name,id\nhot dog,1\ncat,0",
        "My classes,,\n,,\nid,name,checked\n1,hot dog,yes\n0,cat,no",
        "class,label\nhot dog,1\ncat,0",
        "label,species\n1,hot dog\n0,cat",
        "cat_id,name\n1,hot dog\n0,cat",
        "# class names, one per line\ncat\nhot dog",
        "label\tname\n1\thot dog\n0\tcat",
        ",Class Name\n1,hot dog\n0,cat",
        "name,r,g,b\ncat,0,0,9\nhot dog,9,0,0",
        "cat,0,0,9\nhot dog,9,0,0",
        "0,1,2,3\ncat,0,0,9\nhot dog,9,0,0",
        ",0\n0,cat\n1,hot dog",
        "0 9 9 1 cat\n1 8 8 0 hot dog",
        "#No. Name R G B A\n1 hot dog 8 8 8 255\n0 cat 9 9 9 255",
        "id,name,r,g,b\n0,cat,,,\n1,hot dog,0.5,0.25,0.5",
        "#####\n# Classes\n#\n0 cat\n1 hot dog",
        "#,name\n0,cat\n1,hot dog",
        "id,name,description\n0,cat,small, furry\n1,hot dog,food",
        "id,name,color\n0,cat,(128, 64, 128)\n1,hot dog,(0, 0, 9)",
        "2 classes of my data set\nid,name\n0,cat\n1,hot dog",
        "Pets, 2024\nid,name\n0,cat\n1,hot dog",
        "2\n0 cat\n1 hot dog",
        "name,r,g,b,a\ncat,0,0,9,0\nhot dog,9,0,0,255",
        "id species\n1 hot dog\n0 cat",
        "# label:color_rgb:parts:actions\ncat:0,0,9::\nhot dog:::",
    ],
)
def test_class_lists(text):
    assert precision_with(text) == 1


def test_a_title_of_a_class_list_is_reported():
    labels = write("labels/a.txt", "0 0.5 0.5 0.1 0.1").parent
    truth = ce.load_ground_truth(labels, classes=write("list.txt", "Mine\n0 cat\n1 dog"))
    assert "list.txt with 1 title passed over (such as 'Mine')" in truth.notes[0]


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ("0 {}\n1 {}", ("(0, 2)", "(4, 6)")),
        ("0 {}\n1 {}", ("box 10 20 30", "box 20 20 40")),
        ("ClassId,SignName\n0,{}", ("stop",)),
        (",0\n0,{}\n1,{}", ("0-2", "4-6")),
        ("{}:0,0,9::\n{}:9,0,0::", ("Player 1", "Keeper 1")),
        ('/m/01,"{}"\n/m/02,"{}"', ("1 cent", "1 euro")),
        ('"{}",0\n"{}",1', ("Cola 0,5", "Fanta 1,5")),
        ("{}\n{}", ("% cover", "grass")),
        ("id,name\n0,{}\n1,{}", ("n01440764", "n01443537")),
        (
            "# label:color_rgb:parts:actions\n{}:0,0,9::\n{}:9,0,0::\n{}:9,9,0::",
            ("#1 nut", "a", "b"),
        ),
    ],
)
def test_names_that_look_like_another_column(form, names):
    labels = write("labels/a.txt", "0 0.5 0.5 0.1 0.1").parent
    listing = write("list.txt", form.format(*names))
    assert ce.load_ground_truth(labels, classes=listing).classes == names


def test_names_with_commas_below_a_header():
    listing = write("list.csv", 'id,name\n0,tench, Tinca tinca\n1,"hen, chicken"')
    truth = ce.load_ground_truth(write("labels/a.txt", "0 0.5 0.5 0.1 0.1").parent, classes=listing)
    assert truth.classes == ("tench, Tinca tinca", "hen, chicken")


@pytest.mark.parametrize("header", ["", "LabelName,DisplayName\n", "LabelName,Description\n"])
@pytest.mark.parametrize(
    "rows", ["/m/05c0n,Label\n/m/01yrx,Cat", '"/m/05c0n","Label"\n"/m/01yrx","Cat"']
)
def test_codes_with_names(header, rows):
    truth = write("truth.csv", "image,class,x,y,w,h\na.jpg,/m/01yrx,10,10,40,40")
    loaded = ce.load_ground_truth(truth, classes=write("list.csv", header + rows))
    assert (loaded.classes, loaded.label_names) == (("Label", "Cat"), ["Cat"])


@pytest.mark.parametrize(
    "names",
    [
        ("car", "2 wheeler", "3 wheeler"),
        ("2 wheeler", "3 wheeler", "4 wheeler"),
        ("#", "%", "#1 seed"),
        ("give way", "limit: 30", "limit: 50"),
        ("small", "large", "size 1,5"),
        ("bottle", "label, tag", "box, carton"),
        ("label, tag", "box, carton", "bottle"),
        ("class", "interface", "enum"),
        ("vehicle::car:sedan", "vehicle::truck:big"),
    ],
)
def test_names_that_look_like_a_table(names):
    truth = write("labels/a.txt", "0 0.5 0.5 0.1 0.1").parent
    assert ce.load_ground_truth(truth, classes=write("l.txt", "\n".join(names))).classes == names


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0,cat\nn/a,hot dog\n2,cow", "'n/a,hot dog' is not like"),
        *((f"{first}\ncat\nhot dog", "header") for first in ("names", "Class", "label", '"x"', 0)),
        ("# Classes\n#\ncat\nhot dog", "line 2: '#' may be a class"),
        ("name,id\ncat,0\nhot dog,", "line 3: the class has no id"),
        ("id,name\n0,cat\n1,", "no name for the class 1"),
        ("name,value\ncat,1\nhot dog,0", "'value', which may hold the ids"),
    ],
)
def test_doubtful_class_lists(text, words):
    with pytest.raises(ce.InputError, match=words):
        precision_with(text)


@pytest.mark.parametrize(
    "text",
    [
        "a.jpg 100 50\nb.jpg 100 50\nc.jpg 100 50",
        "filename,width,height\na.jpg,100,50\nb.jpg,100.0,50\nc.jpg,1.00E+02,50",
        "Sizes\n;;\nHeight;Checked;File Name;Width\n50;yes;a.jpg;100\n50;;b.jpg;100\n50;no;c;100",
    ],
)
def test_image_lists_with_sizes(text):
    images = ce.load_ground_truth(write("truth.csv", TRUTH), images=write("list.csv", text)).images
    assert (images.names, images.sizes.tolist()) == (("a.jpg", "b.jpg", "c"), [[100, 50]] * 3)


def test_a_size_with_a_thousands_point_is_no_fraction():
    listing = write("list.csv", "filename;width;height\na.jpg;800;600\nb.jpg;1.920;1.080")
    with pytest.raises(ce.InputError, match=r"line 3.*whole"):
        ce.load_ground_truth(write("truth.csv", TRUTH), images=listing)


@pytest.mark.parametrize(
    "text",
    [
        "a.jpg\nb.jpg\nlist.csv\nThumbs.db",
        "a.jpg # blurry\nb.jpg",
        "0\na.jpg\nb.jpg",
        ",0\n0,a.jpg\n1,b.jpg",
        '"","x"\n"1","a.jpg"\n"2","b.jpg"',
    ],
)
def test_what_is_no_image_in_a_list(text):
    truth = ce.load_ground_truth(write("truth.csv", TRUTH), images=write("list.csv", text))
    assert truth.images.names == ("a.jpg", "b.jpg")


def test_a_name_with_the_mark_of_a_comment():
    truth = write("truth.csv", TRUTH.replace("a.jpg", "Invoice # 1.jpg"))
    listing = write("list.txt", "Invoice # 1.jpg\nb # blurry")
    assert ce.load_ground_truth(truth, images=listing).images.names == ("Invoice # 1.jpg", "b.jpg")


def test_attributes_whose_first_value_is_blank():
    weather = write("weather.csv", "image,weather\na.jpg,\nb.jpg,rain")
    images = ce.load_ground_truth(write("truth.csv", TRUTH), attributes=weather).images
    assert images.attributes["weather"].tolist() == ["", "rain"]


def test_an_empty_image_0_is_no_header():
    truth = write("truth.csv", "image,x,y,w,h\n1,0,0,9,9")
    assert ce.load_ground_truth(truth, images=write("list.csv", "0\n1")).images.names == ("0", "1")


def test_a_row_of_totals_is_no_image():
    listing = write("list.csv", "filename,width,height\na.jpg,9,9\nb.jpg,9,9\nTotal,18,18")
    with pytest.raises(ce.InputError, match="totals"):
        ce.load_ground_truth(write("truth.csv", TRUTH), images=listing)


@pytest.mark.parametrize("line", ["c.jpg", "c.jpg,,,,,"])
def test_a_row_without_a_box_is_an_image_without_objects(line):
    assert len(ce.load_ground_truth(write("truth.csv", TRUTH + line)).images) == 3


@pytest.mark.parametrize("line", ["```", "Source: my own labels,,,,,"])
def test_a_note_under_a_table_is_no_image(line):
    with pytest.raises(ce.InputError, match=r"line 4.*or a note"):
        ce.load_ground_truth(write("truth.csv", TRUTH + line))


@pytest.mark.parametrize("heading", ["is_difficult", "ignored", "Is Ignored"])
def test_other_names_of_the_flags(heading):
    truth = write("truth.csv", f"image,x,y,w,h,{heading}\na,0,0,9,9,0\na,20,0,9,9,1")
    assert ce.load_ground_truth(truth).flagged.tolist() == [False, True]


def test_the_attribute_difficult_of_cvat():
    flag = '<attribute name="difficult">{}</attribute>'
    box = f'<box label="cat" xtl="0" ytl="0" xbr="9" ybr="9">{flag}</box>'
    image = f'<image name="a" width="9" height="9">{box.format("false")}{box.format("true")}'
    truth = write("truth.xml", f"<annotations>{image}</image></annotations>")
    assert ce.load_ground_truth(truth).flagged.tolist() == [False, True]


def test_a_level_of_occlusion_may_be_blank_only_without_a_box():
    rows = "image,x,y,w,h,level\na,0,0,9,9,2\nb,,,,,\n"
    columns = {"occluded": "level"}
    assert ce.load_ground_truth(write("a.csv", rows), columns=columns).occluded.tolist() == [2]
    with pytest.raises(ce.InputError, match="line 4: occluded is missing"):
        ce.load_ground_truth(write("b.csv", rows + "c,0,0,9,9,"), columns=columns)


def test_the_flags_of_mot_below_a_header():
    header = "frame,id,bb_left,bb_top,bb_width,bb_height,conf"
    rows = "1,1,10,10,20,50,1,1,1\n1,2,90,10,20,50,0,1,1"
    truth = ce.load_ground_truth(write("gt.csv", f"{header},class,visibility\n{rows}"))
    found = ce.load_detections(write("mine.csv", f"{header}\n1,-1,10,10,20,50,0.9"), truth)
    assert truth.flagged.tolist() == [False, True]
    assert ce.evaluate(truth, found, "generic").average_precision == 1
    own = write("own.csv", f"{header.removesuffix('conf')}class,pose,depth\n{rows}")
    assert ce.load_ground_truth(own).label_names == ["1", "0"]


@pytest.mark.parametrize("box", ["0,0,0,0", "-1,-1,-1,-1"])
def test_a_placeholder_is_no_object(box):
    with pytest.raises(ce.InputError, match="line 4: this is no box"):
        ce.load_ground_truth(write("truth.csv", f"{TRUTH}c.jpg,background,{box}"))


def test_a_folder_of_tables_is_no_file_for_each_image():
    for name in "ab":
        write(f"batches/{name}.csv", TRUTH)
    with pytest.raises(ce.InputError, match=r"a\.csv, line 3.*second image"):
        ce.load_ground_truth("batches")


@pytest.mark.parametrize(("angle", "caveats"), [(0.0, 0), (90.0, 1)])
def test_a_rotation_beside_an_upright_box(angle, caveats):
    box = {"image_id": 1, "bbox": [0, 0, 9, 20], "attributes": {"rotation": angle}}
    coco = write("truth.json", {"images": [{"id": 1}], "annotations": [box]})
    corners = "<xmin>0</xmin><ymin>0</ymin><xmax>9</xmax><ymax>20</ymax>"
    rotation = f"<attribute><name>rotation</name><value>{angle}</value></attribute>"
    item = f"<name>cat</name><bndbox>{corners}</bndbox><attributes>{rotation}</attributes>"
    voc = write("voc/a.xml", f"<annotation><object>{item}</object></annotation>").parent
    assert [len(ce.load_ground_truth(path).caveats) for path in (coco, voc)] == [caveats] * 2


def test_label_studios_json_is_refused_by_name():
    result = {"original_width": 640, "value": {"x": 10, "rectanglelabels": ["cat"]}}
    with pytest.raises(ce.InputError, match="Label Studio"):
        ce.load_ground_truth(write("tasks.json", [{"annotations": [{"result": [result]}]}]))


def test_columns_by_heading_and_by_number():
    truth = write("truth.csv", TRUTH.replace("class", "species").replace("image", "shot"))
    with pytest.raises(ce.InputError):
        ce.load_ground_truth(truth)
    named = ce.load_ground_truth(truth, columns={"class": "species", "image": "shot"})
    roles = ("image", "class", "x", "y", "w", "h")
    bare = write("bare.csv", TRUTH.partition("\n")[2])
    numbered = ce.load_ground_truth(bare, columns={role: at for at, role in enumerate(roles, 1)})
    for one in (named, numbered):
        assert (one.label_names, one.xywh.tolist()) == (["cat", "hot dog"], [[10, 10, 40, 40]] * 2)
