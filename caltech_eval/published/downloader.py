"""Gets files from their origins, over one connection. Nothing else uses the network."""

import hashlib
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import click
import requests
import urllib3

from caltech_eval.errors import InputError
from caltech_eval.files.writing import write_file
from caltech_eval.messages import counted, option
from caltech_eval.progress import paused, steps
from caltech_eval.published.origins import HostedFile

GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 30
_LONGEST_WAIT_SECONDS = 600
_FAILURES_SHOWN = 3
_GO_ON = "Run the command again to go on where it stopped."
_BUSY = (
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.INTERNAL_SERVER_ERROR,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
)


class _AnnouncedRetry(urllib3.Retry):
    def sleep(self, response: urllib3.BaseHTTPResponse | None = None) -> None:
        asked = self.get_retry_after(response) if response else None
        seconds = asked or self.get_backoff_time()
        cause = f"The server answers {response.status}" if response else "The connection failed"
        if seconds > _LONGEST_WAIT_SECONDS:
            raise InputError(f"{cause}, and asks to wait {seconds / 60:.0f} minutes. {_GO_ON}")
        _say(f"{cause}. Waiting {seconds:.0f} s to try again.")
        super().sleep(response)


# Without a Retry-After, the waits are 0, 1, 2, 4 and 8 s.
RETRY = _AnnouncedRetry(
    total=5, connect=2, backoff_factor=0.5, status_forcelist=_BUSY, raise_on_status=False
)


class IncompleteDownload(InputError):
    """Every file was asked for, and some could not be had."""


class _NotGiven(Exception):
    """The server works, but has not the right bytes. Other files may still be had."""


def download(files: Mapping[Path, HostedFile], mirror: str | None = None) -> int:
    """Saves the files that are not there yet, and gives their number."""
    host = _host(mirror)
    missing = {path: origin for path, origin in files.items() if not _is_there(path, origin)}
    size = sum(origin.size for origin in missing.values())
    if missing:
        _say(f"Downloading {size / 1e6:.1f} MB")
    failures = []
    with requests.Session() as session:
        session.mount(host, requests.adapters.HTTPAdapter(max_retries=RETRY))
        for path, origin in steps(missing.items(), "File"):
            try:
                write_file(path, _content(session, host, origin))
            except _NotGiven as failure:
                failures.append(f"{path}{failure}")
    if failures:
        shown = "\n".join(failures[:_FAILURES_SHOWN])
        raise IncompleteDownload(
            f"{counted(len(failures), 'file')} could not be downloaded, and nothing wrong was "
            f"kept. The other {len(files) - len(failures):,} are in place.\n{shown}\n"
            f"{_GO_ON} With {option('mirror')}, it asks another server."
        )
    return len(missing)


def _say(text: str) -> None:
    with paused():
        click.echo(text, err=True)


def _host(mirror: str | None) -> str:
    if mirror is None:
        return GITHUB
    if not mirror.lower().startswith(("http://", "https://")):
        raise InputError(f"{option('mirror')} takes an address such as https://example.org.")
    return mirror.rstrip("/")


def _is_there(path: Path, origin: HostedFile) -> bool:
    """A file that is there with other content may be the user's work, so it is never replaced."""
    if not path.exists() and not path.is_symlink():
        return False
    if not path.is_file() or not _is_right(path.read_bytes(), origin):
        raise InputError(
            f"{path} exists, and is not the published file. Move it away, or choose another folder."
        )
    return True


def _is_right(content: bytes, origin: HostedFile) -> bool:
    return hashlib.sha256(content).hexdigest() == origin.sha256


def _content(session: requests.Session, host: str, origin: HostedFile) -> bytes:
    """From the first address that gives the right bytes."""
    reasons = ""
    for address in origin.addresses:
        url = f"{host}/{quote(address)}"
        try:
            status, content = _answer(session, url, origin.size)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise InputError(
                f"{url} could not be downloaded: {error}\n"
                f"{_GO_ON} If you cannot reach GitHub, give {option('mirror')}."
            ) from error
        if _is_right(content, origin):
            return content
        reason = "its SHA-256 is not the published one" if status == HTTPStatus.OK else status
        reasons += f"\n  {url}: {reason}"
    if status in _BUSY:
        raise InputError(f"The server stays too busy.{reasons}\nWait a while. {_GO_ON}")
    raise _NotGiven(reasons)


def _answer(session: requests.Session, url: str, size: int) -> tuple[int, bytes]:
    """The status and the body. The session repeats a request only until the body begins."""
    retry = RETRY
    while True:
        with session.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            try:
                # One byte more than is due shows that a file is too long, without reading it all.
                return response.status_code, response.raw.read(size + 1, decode_content=True)
            except urllib3.exceptions.HTTPError as error:
                retry = retry.increment("GET", url, error=error)
        retry.sleep()
