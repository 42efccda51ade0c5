import os

import numpy as np
import pytest

from rsajax.errors import UserError
from rsajax.storage import archive, files

ODD_NAMES = ["[2027] thesis", "what?", "a*", "x#1", "50%25", "a::b", "backup~", "น้ำเงิน", "{a,b}"]


@pytest.mark.parametrize("name", ODD_NAMES)
def test_any_name_works_and_is_no_pattern(storage, name):
    top = files.absolute(storage)
    neighbors = [top / other for other in ("2 thesis", "whats", "ab", "x", f"{name}2")]
    for folder in (top / name, *neighbors):
        files.write_json(folder / "deep" / name, folder.name)
    assert files.entries(top) == sorted([top / name, *neighbors])
    assert files.entries(top / name / "deep") == [top / name / "deep" / name]
    assert files.read_json(top / name / "deep" / name) == name
    files.remove(top / name)
    assert not files.exists(top / name)
    assert [files.read_json(f / "deep" / name) for f in neighbors] == [f.name for f in neighbors]


def test_files_folders_and_nothing_are_told_apart(storage):
    top = files.absolute(storage)
    files.write_bytes(top / "step_1", b"")
    files.write_bytes(top / "step_10" / "file", b"ten")
    paths = [top / "step_1", top / "step_10", top / "step", top / "step_1" / "under"]
    assert [files.exists(path) for path in paths] == [True, True, False, False]
    assert [files.is_file(path) for path in paths] == [True, False, False, False]
    assert [len(files.entries(path)) for path in paths] == [0, 1, 0, 0]
    for path in (top / "step", top / "step_1", top / "step_1"):
        files.remove(path)
    assert files.entries(top) == [top / "step_10"]


def test_removing_a_link_spares_its_folder(tmp_path):
    top = files.absolute(tmp_path)
    files.write_bytes(top / "real" / "file", b"kept")
    os.symlink(top / "real", top / "link")
    assert files.is_file(top / "link" / "file")
    files.remove(top / "link")
    assert files.entries(top) == [top / "real"]
    assert files.read_bytes(top / "real" / "file") == b"kept"


def test_a_folders_marker_is_no_entry(bucket):
    bucket.objects |= {"empty/": b"", "full/": b"", "full/sub/": b"", "full/file": b"1"}
    top = files.absolute("gs://lab")
    assert files.entries(top) == [top / "empty", top / "full"]
    assert files.entries(files.absolute("gs://lab/empty/")) == []
    assert [entry.name for entry in files.entries(top / "full")] == ["file", "sub"]
    files.remove(top / "full")
    assert list(bucket.objects) == ["empty/"]


def test_what_another_host_writes_is_seen_at_once(bucket):
    folder = files.absolute("gs://lab/run")
    files.write_bytes(folder / "mine", b"1")
    assert len(files.entries(folder)) == 1
    bucket.objects["run/theirs"] = b"2"
    assert files.exists(folder / "theirs")
    assert len(files.entries(folder)) == 2


@pytest.mark.parametrize(
    "operation",
    [
        files.entries,
        files.exists,
        files.is_file,
        files.read_arrays,
        files.read_json,
        files.remove,
        lambda path: files.write_json(path, 1),
    ],
)
def test_a_refusal_gives_its_cause_on_one_line(bucket, operation):
    bucket.forbidden = {"GET", "POST", "DELETE"}
    with pytest.raises(files.StorageError, match=r"^Cannot \w+ gs://lab/x \(Forbidden.*ada@lab.*$"):
        operation(files.absolute("gs://lab/x"))


def test_a_missing_bucket_is_named(bucket):
    with pytest.raises(UserError, match="no such bucket"):
        files.write_json(files.absolute("gs://typo/x"), 1)


def test_a_disks_refusal_gives_its_cause(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(files.StorageError, match="Not a directory"):
        files.write_json(files.absolute(tmp_path / "file" / "a" / "b"), 1)


def test_a_local_folder_named_like_a_scheme_is_local():
    path = files.absolute(files.absolute("/gs/lab/run")) / "file"
    assert not files.in_bucket(path)
    assert os.path.realpath(path) == "/gs/lab/run/file"


def test_an_address_is_not_taken_for_a_local_folder():
    with pytest.raises(UserError, match="gs://NAME"):
        files.absolute("gcs://lab/run")


def test_no_wrong_byte_in_an_archive_changes_an_array_or_escapes_as_another_error():
    numbers = np.arange(3.0)
    content = archive.pack({"numbers": numbers})
    caught = 0
    for place in range(len(content)):
        damaged = bytearray(content)
        damaged[place] ^= 0x21
        try:
            assert archive.unpack(bytes(damaged))["numbers"].tobytes() == numbers.tobytes()
        except archive.DamagedArchive:
            caught += 1
    assert caught > len(content) / 2
