"""Output that appears whole or not at all, and never in place of an input."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import combinations
from pathlib import Path

from caltech_eval.errors import InputError
from caltech_eval.files.file import Path as AnyPath
from caltech_eval.files.input_log import current_log
from caltech_eval.files.names import is_usable
from caltech_eval.messages import counted, option
from caltech_eval.progress import steps

Written = tuple[str, str | bytes]  # a file's name within its folder, and its content

# No reader takes these for input, so they may lie in an input's folder.
_NEVER_READ = (".pdf", ".svg", ".html", ".htm", ".md")
_DELETING_THREADS = 32


def check_outputs(*outputs: AnyPath | None) -> None:
    """Refuses outputs that are one path, or would change anything that has been read so far."""
    paths = [Path(output) for output in outputs if output]
    for first, second in combinations(paths, 2):
        if os.path.normcase(first.resolve()) == os.path.normcase(second.resolve()):
            raise InputError(f"{first} and {second} are the same file. Give each output its own.")
    for path in paths:
        _protect_inputs(path)


def _protect_inputs(output: Path) -> None:
    target = output.resolve()
    for real_path, name in current_log().paths.items():
        replaces_it = Path(real_path).is_relative_to(target) and os.path.exists(real_path)
        lands_in_it = target.is_relative_to(real_path) and _would_be_read(target)
        if replaces_it or lands_in_it or _is_same_file(target, real_path):
            raise InputError(
                f"Writing {output} would change the input {name}. Choose another place."
            )


def _is_same_file(first: Path, second: str) -> bool:
    """True also for two spellings of a name on a disk that ignores letter case."""
    return first.exists() and os.path.exists(second) and first.samefile(second)


def _would_be_read(target: Path) -> bool:
    if target.suffix.lower() == ".png":
        return any(target.is_relative_to(place) for place in current_log().picture_folders)
    return target.suffix.lower() not in _NEVER_READ


def refuse_overwrite(path: AnyPath) -> None:
    is_empty_folder = os.path.isdir(path) and not os.listdir(path)
    if os.path.lexists(path) and not is_empty_folder:
        raise InputError(
            f"{path} exists already. Choose another name, or give {option('force')} to overwrite."
        )


def write_file(path: AnyPath, content: str | bytes) -> None:
    check_outputs(path)
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not a regular file. Give the name of a file to write.")
    with _scratch_folder(target.parent, path) as scratch:
        (scratch / "file").write_bytes(_encoded(content))
        os.replace(scratch / "file", target)


def write_folder(path: AnyPath, files: Iterable[Written], one_run: bool = False) -> int:
    """Adds or replaces files once all are made, and deletes nothing. Gives their number.

    `one_run` is for files that will be read again, which must not mix with older ones.
    """
    check_outputs(path)
    folder = Path(os.path.realpath(path))
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{path} is a file. Give the name of a folder to write.")
    with _scratch_folder(folder if folder.exists() else folder.parent, path) as scratch:
        names = _write_all(scratch / "new", files)
        check_outputs(path)  # making the files may have read more
        if not folder.exists():
            os.replace(scratch / "new", folder)
            return len(names)
        if one_run:
            _refuse_older_files(folder, names, path)
        _move_in(folder, names, scratch)
    return len(names)


def _write_all(folder: Path, files: Iterable[Written]) -> set[str]:
    folder.mkdir()
    names = set()
    for name, content in steps(files, "File"):
        # Names come from users' files and archives, which must not choose where we write.
        leaves_folder = any(part in ("", ".", "..") for part in name.split("/"))
        target = folder / name
        if leaves_folder or not is_usable(name) or target.exists():
            raise InputError(
                f"{name!r} is not usable as a file name, or occurs twice. "
                "Rename that image or class."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(_encoded(content))
        names.add(name)
    return names


def _refuse_older_files(folder: Path, names: Collection[str], shown: AnyPath) -> None:
    older = []
    for parent, subfolders, files in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not _is_hidden(name)]
        prefix = Path(parent).relative_to(folder).parts
        for file in files:
            name = "/".join([*prefix, file])
            if not (name in names or _is_hidden(file) or file.lower().endswith(_NEVER_READ)):
                older.append(name)
    if older:
        raise InputError(
            f"{shown} holds {counted(len(older), 'file')} that this run would not replace, such "
            f"as {min(older)}. They would be read with the new ones. Nothing was written: "
            "remove them, or choose another folder."
        )


def _is_hidden(name: str) -> bool:
    return name.startswith(".") and name[1] not in "._"


def _move_in(folder: Path, names: Collection[str], scratch: Path) -> None:
    """If anything interrupts the moves, they are undone."""
    # Outside the scratch folder, so that the old files outlive an undoing that is interrupted too.
    aside = folder / scratch.name.replace("partial", "replaced")
    subfolders = [folder / name for name in {name.rpartition("/")[0] for name in names}]
    for subfolder in subfolders:
        check_outputs(subfolder)  # it may be a link that leads to an input
    moves = []
    replaced = []
    for number, name in enumerate(sorted(names)):
        target = os.path.join(folder, name)
        if os.path.isdir(target):
            raise InputError(f"{target} is a folder, and a file must go there. Move it away.")
        if os.path.lexists(target):
            replaced.append(os.path.join(aside, f"{number}{os.path.splitext(name)[1]}"))
            moves.append((target, replaced[-1]))
        moves.append((os.path.join(scratch, "new", name), target))

    started = []
    try:
        for subfolder in [aside, *subfolders]:
            subfolder.mkdir(parents=True, exist_ok=True)
        for origin, destination in steps(moves, "Move"):
            started.append((origin, destination))
            os.replace(origin, destination)
    except BaseException:
        for origin, destination in reversed(started):
            if not os.path.lexists(origin):
                os.rename(destination, origin)
        raise
    else:
        _delete(replaced)
    finally:
        with suppress(OSError):  # it stays unless it is empty
            aside.rmdir()


def _delete(paths: Sequence[str]) -> None:
    """Some disks keep each deletion waiting for milliseconds, so many must wait together."""
    from concurrent.futures import ThreadPoolExecutor

    def delete_share(first: int) -> None:
        for path in paths[first::_DELETING_THREADS]:
            os.unlink(path)

    with ThreadPoolExecutor(_DELETING_THREADS) as threads:
        list(threads.map(delete_share, range(min(len(paths), _DELETING_THREADS))))


@contextmanager
def _scratch_folder(parent: Path, shown: AnyPath) -> Iterator[Path]:
    """A folder on the same disk as the output, so that a rename can put its content in place."""
    import shutil

    # Not tempfile's, whose files would stay private on Windows after they are moved out.
    folder = parent / f".partial-{os.urandom(8).hex()}"
    try:
        try:
            folder.mkdir(parents=True)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        advice = "Choose another place."
        if isinstance(error, PermissionError):  # Windows does not replace a file that is open
            advice = "Close it if a program has it open, or choose another place."
        raise InputError(f"{shown} cannot be written ({error.strerror}). {advice}") from error


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
