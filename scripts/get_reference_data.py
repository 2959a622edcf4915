"""Build the folder of real data on which the tests prove parity, from each file's origin.

It gets annotations, detections and files that MATLAB wrote, and no program. They belong to their
authors, and many may not be passed on. caltech_eval/data/origins.csv has every address.
"""

import gzip
import json
from pathlib import Path

import click
import scipy.io

from caltech_eval.cli.progress_line import showing_progress
from caltech_eval.errors import InputError
from caltech_eval.files.writing import write_file
from caltech_eval.messages import command_line, counted
from caltech_eval.published.downloader import GITHUB, IncompleteDownload, download
from caltech_eval.published.downloads import find_download
from caltech_eval.published.origins import origins

FRAME_COUNTS = Path(__file__).parent.parent / "fixtures/expected/caltech/frame-counts.json"
FRAME_STEP = 30

COMPRESSED = ("citypersons/mgan.json", "kaist/Fusion-RPN+BF_result.txt")
# The tests have the detectors of all its lines but the first.
WITHOUT_FIRST_LINE = "caltech/matlab-caches/pytools-near/UsaTestRocScale=near.txt"
# The tests read only what is made of these, so they are kept apart, in FOLDER/originals.
NOT_READ = (*COMPRESSED, WITHOUT_FIRST_LINE, "caltech/matlab-caches/AR-Ped/dt-SDS-RCNN.mat")

# Ten Caltech detectors survive only in the kit's caches, where their boxes are reshaped already.
CACHED = {one.name: one.file for one in find_download("caltech").detectors if "caches" in one.file}
# The kit reshapes a result file's boxes again. That moves the last bit of two boxes, so their lines
# get the x and the w from which it comes back to the cached box.
_F_DNN_LINES = {
    ("set06/V011", 18): (237.23334750000004, 0.46209999999999996),
    ("set10/V009", 434): (344.98265649999996, 2.4800000000000004),
}
X_AND_W = {"F-DNN": _F_DNN_LINES, "F-DNN+SS": _F_DNN_LINES}


def benchmark_of(name):
    return name.partition("/")[0].removesuffix("-more")


BENCHMARKS = sorted(set(map(benchmark_of, origins())), key=lambda name: (name != "caltech", name))


def place_of(name, folder):
    return folder / ("originals" if name in NOT_READ else "public") / name


def result_files(cache, detector):
    """Each video's name, and the text of its result file."""
    images = iter(scipy.io.loadmat(cache)["dt"].flat)
    for video, frame_count in sorted(json.loads(FRAME_COUNTS.read_text()).items()):
        lines = []
        for frame in range(FRAME_STEP, frame_count + 1, FRAME_STEP):
            for x, y, w, h, score in next(images).reshape(-1, 5).tolist():
                x, w = X_AND_W.get(detector, {}).get((video, len(lines) + 1), (x, w))
                numbers = [repr(number).removesuffix(".0") for number in (frame, x, y, w, h, score)]
                lines.append(",".join(numbers) + "\n")
        yield video, "".join(lines)


def made_from(name, path):
    """The name and the content of each file that the tests need in place of this one."""
    if name in COMPRESSED:
        yield f"{name}.gz", gzip.compress(path.read_bytes(), mtime=0)
    if name == WITHOUT_FIRST_LINE:
        yield name, path.read_bytes().partition(b"\n")[2]
    for detector, cache in CACHED.items():
        if name == cache:
            for video, text in result_files(path, detector):
                yield f"caltech/res/{detector}/{video}.txt", text


def build(folder, benchmarks, mirror):
    names = [name for one in benchmarks for name in origins() if benchmark_of(name) == one]
    places = {name: place_of(name, folder) for name in names}
    files = {path: origins()[name] for name, path in places.items()}
    try:
        new = download(files, mirror)
    except IncompleteDownload:  # a file that has gone from its origin must not cost the others
        make_missing_files(folder, places)
        raise
    make_missing_files(folder, places)
    return new


def make_missing_files(folder, places):
    for name, path in places.items():
        if not path.exists():
            continue
        for own_name, content in made_from(name, path):
            if not (folder / "public" / own_name).exists():
                write_file(folder / "public" / own_name, content)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--only", multiple=True, type=click.Choice(BENCHMARKS), help="One benchmark; can be repeated."
)
@click.option("--mirror", metavar="URL", help=f"In place of {GITHUB}.")
def main(folder, only, mirror):
    try:
        with command_line(), showing_progress():
            new = build(folder, [name for name in BENCHMARKS if name in only or not only], mirror)
    except InputError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Downloaded {counted(new, 'file')}. Set CALTECH_EVAL_DATA to {folder.resolve()}")


if __name__ == "__main__":
    main()
