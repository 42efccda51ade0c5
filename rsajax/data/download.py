"""Fetching a corpus once, and what to tell a user when that fails."""

import contextlib
import hashlib
import json
import logging
import os
import re
import tarfile
import urllib.parse
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from tqdm import tqdm
lazy import pooch
lazy import requests

from rsajax.data.rounds import Reading
from rsajax.errors import UserError
from rsajax.storage import atomic

TIMEOUT = (2.0, 10.0)  # seconds to connect, and to wait for the next bytes
MAX_BYTES = 500_000_000  # of the files read from an archive, unpacked


def fetch(urls: Sequence[str], path: Path, *, is_intact: Callable[[Path], bool]) -> None:
    """Saves the first intact download as `path`. Nothing else is left there."""
    logging.getLogger("rsajax").warning("Downloading %s to %s", path.name, path.parent)
    _save(urls, path, is_intact, shows_bytes=True)


def fetch_missing(urls: Mapping[Path, str], is_intact: Callable[[Path], bool]) -> None:
    """Fetches those of a corpus's files that are absent, so that a broken download resumes."""
    missing = [path for path in urls if not os.path.exists(path)]
    if len(missing) == 1:
        fetch([urls[missing[0]]], missing[0], is_intact=is_intact)
    elif missing:
        folder = os.path.commonpath(missing)
        logging.getLogger("rsajax").warning("Downloading %d files to %s", len(missing), folder)
        with tqdm(missing, unit="file", disable=None, leave=False) as bar:
            for path in bar:
                _save([urls[path]], path, is_intact, shows_bytes=False)


def is_json(path: Path) -> bool:
    try:
        return isinstance(json.loads(path.read_bytes()), dict)
    except ValueError:
        return False


def unpacked(archive: Path, wanted: re.Pattern[str]) -> dict[str, bytes]:
    """A tar file's members by the pattern's group, in memory; none if it is damaged or huge."""
    files, size = {}, 0
    try:
        with tarfile.open(archive) as members:
            for member in members:
                if member.isfile() and (match := wanted.fullmatch(member.name)):
                    if (size := size + member.size) > MAX_BYTES:
                        return {}
                    if file := members.extractfile(member):
                        files[match[1]] = file.read()
    except OSError, EOFError, tarfile.TarError, zlib.error:
        return {}
    return files


@contextlib.contextmanager
def verifying(path: Path) -> Iterator[None]:
    """A block that parses published data, where any failure means that the copy is damaged."""
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise damaged(path) from error


def digest(reading: Reading) -> str:
    return hashlib.sha256(" ".join([reading.rounds.digest, *reading.split]).encode()).hexdigest()


def verified(reading: Reading, expected: str, path: Path) -> Reading:
    if digest(reading) != expected:
        raise damaged(path)
    return reading


def _save(
    urls: Sequence[str], path: Path, is_intact: Callable[[Path], bool], *, shows_bytes: bool
) -> None:
    with writing(path), atomic.replacing(path) as draft:
        if failure := _download(urls, draft, is_intact, shows_bytes):
            raise UserError(
                f"Could not download {path.name}: {failure}. Try again, or save {urls[0]} as "
                f"{path} (RSAJAX_DATA_DIR sets the folder); --data=demo needs no download."
            )


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"{path} is missing and cannot be written ({error.strerror}). Set RSAJAX_DATA_DIR to "
            "a folder that has the file or is writable; --data=demo needs no download."
        ) from None


def damaged(path: Path) -> UserError:
    if not os.access(path, os.R_OK):
        return UserError(f"{path} may not be read; change its permissions, or RSAJAX_DATA_DIR.")
    return UserError(
        f"{path} is cut off, corrupt or altered: its content is not the published data. Move it "
        "away and run again to download it afresh, or put a whole copy in its place."
    )


def _download(
    urls: Sequence[str], draft: Path, is_intact: Callable[[Path], bool], shows_bytes: bool
) -> str | None:
    """Tries each address in turn. Returns why the last one failed, or None on success."""
    failure, unreachable = None, set()
    for url in urls:
        if (host := urllib.parse.urlsplit(url).netloc) in unreachable:
            continue
        try:
            hidden = None if shows_bytes else True  # None hides it unless there is a terminal
            with tqdm(total=1, unit="B", unit_scale=True, disable=hidden, leave=False) as bar:
                get = pooch.HTTPDownloader(progressbar=bar, timeout=TIMEOUT, chunk_size=2**16)
                get(url, str(draft), None)
        except requests.ConnectionError, requests.Timeout:
            unreachable.add(host)
            failure = f"no answer from {host}"
        except requests.HTTPError as error:
            failure = f"{host} answered {getattr(error.response, 'status_code', 'with an error')}"
        except requests.RequestException:
            failure = "the transfer was cut off"
        else:
            if is_intact(draft):
                return None
            failure = "what arrived was cut off or corrupt"
    return failure
