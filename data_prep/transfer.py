"""Getting one file over HTTP, from a server that may be busy, move it, or cut the transfer."""

from __future__ import annotations

import ssl
from http import HTTPStatus
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError

from face_io.log import log
from face_io.parallel import progress_bar

_BLOCK_BYTES = 1 << 16
_TIMEOUT_SECONDS = 60
# The pauses are of 0, 2, 4, 8 and 16 seconds, or as long as the server asks for.
RETRY = Retry(
    total=5,
    backoff_factor=1,
    status_forcelist=[408, 429, 500, 502, 503, 504],
    raise_on_status=False,
    other=0,  # A certificate that is refused stays refused.
)


class TransferFailed(Exception):
    """All tries have failed. The message is the last one's reason."""


class Refused(TransferFailed):
    """The server says that it has no such file for us."""


def transfer(url: str, file: Path) -> None:
    """Complete `file`, which holds the first bytes of what is at `url`, or is not there yet."""
    file.touch()
    with requests.Session() as session:
        for scheme in "http://", "https://":
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        # The system's certificates include those of a company's proxy, and requests' own do not.
        system = ssl.get_default_verify_paths()
        session.verify = system.cafile or system.capath or True

        retry = RETRY
        most_bytes = file.stat().st_size
        while True:
            try:
                return _append_the_rest(_ask_for_the_rest(session, url, file), file)
            except HTTPError as cut:
                size = file.stat().st_size
                retry = RETRY if size > most_bytes else _after_a_vain_try(retry, cut)
                most_bytes = max(most_bytes, size)
                log.info(f"{file.name} was cut off after {size:,} bytes. Trying again")
                retry.sleep()


def _after_a_vain_try(retry: Retry, cut: HTTPError) -> Retry:
    if not retry.total:
        raise TransferFailed("the transfer keeps being cut off") from None
    return retry.increment("GET", error=cut)


def _ask_for_the_rest(session: requests.Session, url: str, file: Path) -> requests.Response:
    """Return the reply, and empty the file if that starts from the first byte."""
    start = file.stat().st_size
    headers = {"Accept-Encoding": "identity"}  # A range would count the compressed bytes.
    if start:
        headers["Range"] = f"bytes={start}-"
    try:
        reply = session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)
    except requests.RequestException as error:
        raise TransferFailed(_reason_of(error)) from None

    if start and reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
        reply.close()
        file.write_bytes(b"")
        return _ask_for_the_rest(session, url, file)
    if reply.status_code not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
        reply.close()
        is_passing = RETRY.is_retry("GET", reply.status_code)
        kind = TransferFailed if is_passing else Refused
        raise kind(f"HTTP {reply.status_code} {reply.reason}")
    if reply.headers.get("Content-Type", "").startswith("text/html"):
        reply.close()
        raise Refused("the answer is a web page, perhaps one to log in")
    if reply.status_code != HTTPStatus.PARTIAL_CONTENT:
        file.write_bytes(b"")
    return reply


def _append_the_rest(reply: requests.Response, file: Path) -> None:
    start = file.stat().st_size
    rest = reply.raw.length_remaining
    total = start + rest if rest else None
    bar = progress_bar(
        file.name, "B", initial=start, total=total, unit_scale=True, unit_divisor=1024
    )
    with reply, bar, file.open("ab") as opened:
        # Some servers call a .tgz "gzip-encoded", and its checksum is that of the packed bytes.
        for block in reply.raw.stream(_BLOCK_BYTES, decode_content=False):
            opened.write(block)
            bar.update(len(block))


def _reason_of(error: BaseException) -> str:
    """Return the first cause, such as "Connection refused", without its many wrappers."""
    cause = error.__cause__ or error.__context__
    return _reason_of(cause) if cause else getattr(error, "strerror", None) or str(error)
