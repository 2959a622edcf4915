"""The folder that CALTECH_EVAL_DATA names. A test that needs a part that is absent skips."""

from pathlib import PurePosixPath

import pytest

from support.rewritten import WRITERS

# The folders of public/, each with its name in the table that ends a run.
BENCHMARKS = {
    "caltech": "Caltech",
    "inria": "INRIA",
    "citypersons": "CityPersons",
    "citypersons-more": "CityPersons",
    "kaist": "KAIST",
    "kaist-more": "KAIST",
    "scut": "SCUT",
    "cvc14": "CVC-14 (made-up detections)",
    "crowdhuman": "CrowdHuman (CityPersons' boxes)",
    "ecp": "EuroCity (CityPersons' boxes)",
    "widerperson": "WiderPerson",
    "pennfudan": "Penn-Fudan (made-up detections)",
    "mot": "MOTChallenge",
    "kitti": "KITTI",
    "voc": "PASCAL VOC",
    "formats": "PASCAL VOC",
    "coco": "COCO",
    "tfod": "TensorFlow's metrics",
    "openimages": "Open Images",
    "cartucho": "Cartucho's mAP",
    "padilla": "Padilla's tool",
    "matlab": "MATLAB's functions",
    "matlab-labels": "MATLAB's functions",
    "matlab-metrics": "MATLAB's functions",
    "classification": "Classification",
    "segmentation": "Segmentation",
}
# Nothing in these folders can be downloaded.
NEVER_DOWNLOADED = {"crowdhuman", "ecp", "matlab-metrics", "tfod"}

# These are their authors' own files, which take too many requests to download. A folder that has
# them is tested on them. All else in WRITERS is always rewritten, so that CI tests the writers.
ORIGINALS = {"kaist/annotations_bbgt.tar.gz", "kaist/MBNet-repo_per_image.tar.gz"}

# The tests whose input can be neither downloaded nor rebuilt. docs/parity.md lists them.
MAINTAINERS_ONLY = {
    "test_the_sample_text_files_give_pedestrons_boxes": "public/caltech/annotations-new/samples",
    "test_the_real_annotations[deformcat]": "public/cvc14/made_up_1.txt",
    "test_the_real_annotations[dod_sa_visible]": "public/cvc14/made_up_1_coco_ids.json",
    "test_the_real_annotations[dod_sa_thermal]": "public/cvc14/made_up_1_coco_ids.json",
    "test_crowdhuman[generated4370]": "generated/crowdhuman",
    "test_ecp[generated]": "public/ecp",
    "test_ecp[converted-mgan]": "public/ecp",
    "test_all_of_voc2012_val": "public/voc/voc2012_val/ground_truth.csv",
    "test_nine_real_rows_of_open_images": "public/openimages/nine_rows",
    "test_voc_segmentation[voc]": "public/segmentation/voc/pred",
    "test_a_workspace_that_matlab_saved": "public/matlab/real_plates.json",
    "test_real_boxes[plates]": "public/matlab-metrics",
    "test_real_boxes[course_note_R2026]": "public/matlab-metrics",
    "test_the_examples_in_the_documentation": "public/matlab-metrics",
    "test_the_curves_of_saved_figures": "public/matlab-metrics",
}


class FolderAbsent(pytest.skip.Exception):
    def __init__(self, folder):
        super().__init__(f"needs public/{folder}, which `tox -e real` downloads")
        self.benchmark = BENCHMARKS[folder]


class MaintainersOnly(pytest.skip.Exception):
    def __init__(self, name):
        super().__init__(f"needs {name}, which only the maintainers have (see docs/parity.md)")
        self.benchmark = BENCHMARKS[PurePosixPath(name).parts[1]]


class Public:
    """The real files. `public / "caltech/annotations"` gives a path, as if this were one.

    Ask for a name in WRITERS in one piece: `public / "coco" / "voc100"` is not rewritten.
    """

    def __init__(self, root, scratch, on_use):
        """on_use is told the benchmark of each file that is asked for."""
        self._root = root
        self._scratch = scratch
        self._on_use = on_use
        self._written = set()  # a writer that skips may leave a part of its files

    def __fspath__(self):
        return str(self._root)

    def __truediv__(self, name):
        name = PurePosixPath(name).as_posix()
        self._on_use(BENCHMARKS[folder_of(name)])
        has_original = name in ORIGINALS and (self._root / name).exists()
        if name in WRITERS and not has_original:
            return self._rewritten(name)
        self._require(folder_of(name))
        return self._root / name

    def glob(self, pattern):
        folder, _, rest = pattern.partition("/")
        return (self / folder).glob(rest)

    def rglob(self, pattern):
        """A search of the whole folder needs the whole folder."""
        for folder in BENCHMARKS:
            if folder not in NEVER_DOWNLOADED:
                self._require(folder)
        return self._root.rglob(pattern)

    def _require(self, folder):
        if not (self._root / folder).is_dir():
            raise FolderAbsent(folder)

    def _rewritten(self, name):
        path = self._scratch / name
        if name not in self._written:
            WRITERS[name](self, path)
            self._written.add(name)
        return path


def folder_of(name):
    return PurePosixPath(name).parts[0]
