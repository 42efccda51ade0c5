"""Fetching a corpus once, and what to tell a user when that fails."""

import logging
import os
import urllib.parse
from collections.abc import Callable, Sequence
from pathlib import Path

from rsajax.data import atomic
from rsajax.errors import UserError

TIMEOUT = (2.0, 10.0)  # seconds to connect, and to wait for the next bytes


def fetch(urls: Sequence[str], path: Path, *, is_intact: Callable[[Path], bool]) -> None:
    """Saves the first intact download as `path`. Nothing else is left there."""
    logging.getLogger("rsajax").warning("Downloading %s to %s", path.name, path.parent)
    try:
        with atomic.replacing(path) as draft:
            if failure := _download(urls, draft, is_intact):
                raise UserError(
                    f"Could not download {path.name}: {failure}. Try again, or save {urls[0]} as "
                    f"{path} (RSAJAX_DATA_DIR sets the folder); --data=demo needs no download."
                )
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


def _download(urls: Sequence[str], draft: Path, is_intact: Callable[[Path], bool]) -> str | None:
    """Tries each address in turn. Returns why the last one failed, or None on success."""
    import pooch
    import requests

    failure, unreachable = None, set()
    for url in urls:
        if (host := urllib.parse.urlsplit(url).netloc) in unreachable:
            continue
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=2**16)(url, str(draft), None)
        except (requests.ConnectionError, requests.Timeout):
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
