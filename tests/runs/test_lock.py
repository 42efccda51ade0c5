import subprocess
import sys

import pytest

from rsajax.errors import UserError
from rsajax.runs import lock
from rsajax.storage import files

HOLDER = """
import errno, fcntl, socket, sys
folder, refusal, host = sys.argv[1:]
def refuse(*_):
    raise OSError(getattr(errno, refusal), "no flock here")
if refusal:
    fcntl.flock = refuse
socket.gethostname = lambda: host
from rsajax.runs import lock
with lock.locked(folder, 0):
    print("held", flush=True)
    sys.stdin.read()
"""


def test_a_second_job_is_kept_out_until_the_first_ends(tmp_path):
    folder = files.absolute(tmp_path / "[new] run")
    with lock.locked(folder, 0), lock.locked(folder, 1):
        second = lock.locked(folder, 0)
        with pytest.raises(UserError, match="Another process is working"):
            second.__enter__()
    with lock.locked(folder, 0):
        assert all(entry.name.startswith(".") for entry in files.entries(folder))


def test_a_bucket_is_left_alone(bucket, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with lock.locked(files.absolute("gs://lab/run"), 0):
        assert bucket.requests == list(tmp_path.iterdir()) == []


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="Not a directory"):
        lock.locked(files.absolute(tmp_path / "file" / "run"), 0).__enter__()


@pytest.mark.slow
@pytest.mark.parametrize("refusal", ["", "ENOSYS", "ENOLCK"])
def test_a_killed_job_resumes_or_names_the_file_to_delete(tmp_path, refusal):
    def start(host):
        command = [sys.executable, "-c", HOLDER, tmp_path, refusal, host]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, text=True, **pipes)

    def kill_a_holder():
        with start("node0") as holder:
            assert holder.stdout.readline() == "held\n"
            holder.kill()

    kill_a_holder()
    kill_a_holder()  # which the same host lets in
    output, log = start("node1").communicate("")
    if refusal:
        tmp_path.joinpath(log.strip().rpartition("was killed, delete ")[2]).unlink()
        output, log = start("node1").communicate("")
    assert (output, log) == ("held\n", "")
