"""Where corpora and rebuildable files are kept. Neither function creates its folder."""

import os
from pathlib import Path

lazy import platformdirs


def data_dir() -> Path:
    """The folder of the corpora, which may be read-only: RSAJAX_DATA_DIR or the user's cache."""
    return _folder("RSAJAX_DATA_DIR")


def cache_dir() -> Path:
    """The folder of what can be rebuilt: RSAJAX_CACHE_DIR or the user's cache."""
    return _folder("RSAJAX_CACHE_DIR")


def _folder(variable: str) -> Path:
    if chosen := os.environ.get(variable):
        return Path(chosen).expanduser().absolute()

    return platformdirs.user_cache_path("rsajax", appauthor=False)
