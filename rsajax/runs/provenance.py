"""What each file of a workdir rests on, so that whatever rests on a rebuilt part is rebuilt.

Before a file is made, the digests of the files that it is made from are noted under rests_on/.
A file with no such note, as all of format 1 are, has the digest "" and rests on others like it.
"""

import hashlib
from collections.abc import Iterable

from etils import epath

from rsajax.runs.workdir import Workdir
from rsajax.storage import files
from rsajax.training import checkpoints

type Basis = Iterable[epath.Path]


def is_current(workdir: Workdir, path: epath.Path, basis: Basis) -> bool:
    """Whether a file or a checkpoint exists, and was made from these as they now are."""
    return _exists(path) and not _has_changed(workdir, path, _digests(workdir, basis))


def renew(workdir: Workdir, path: epath.Path, basis: Basis, *, whole_folder: bool = False) -> bool:
    """Whether the file must now be made. If it is stale it is deleted, with its folder if asked."""
    digests = _digests(workdir, basis)
    if _has_changed(workdir, path, digests):
        files.remove(path.parent if whole_folder else path)
    elif _exists(path):
        return False
    files.write_json(_note(workdir, path), digests)
    return True


def _has_changed(workdir: Workdir, path: epath.Path, digests: dict[str, str | None]) -> bool:
    note = _note(workdir, path)
    return digests != (files.read_json(note) if files.is_file(note) else dict.fromkeys(digests, ""))


def _digests(workdir: Workdir, basis: Basis) -> dict[str, str | None]:
    def digest(path: epath.Path) -> str | None:
        if not _exists(path):
            return None
        if not files.is_file(_note(workdir, path)):
            return ""
        if path.suffix:
            return hashlib.sha256(files.read_bytes(path)).hexdigest()[:16]
        return checkpoints.digest(path)[:16]

    return {_name(workdir, path): digest(path) for path in basis}


def _exists(path: epath.Path) -> bool:
    return files.is_file(path) if path.suffix else checkpoints.exists(path)


def _note(workdir: Workdir, path: epath.Path) -> epath.Path:
    return workdir.path / "rests_on" / f"{_name(workdir, path)}.json"


def _name(workdir: Workdir, path: epath.Path) -> str:
    return "/".join(path.parts[len(workdir.path.parts) :])
