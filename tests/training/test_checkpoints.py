import socket
import subprocess
import sys
from concurrent import futures
from pathlib import Path

import chex
import numpy as np
import pytest

from rsajax.storage import files
from rsajax.training import checkpoints

TREE = {"params": {"kernel": np.eye(2, dtype=np.float32), "none": np.ones(0)}, "step": np.int32(3)}
FORMAT_1 = Path(__file__).parents[1] / "runs/format_1/plain/listeners/c4b77c9a93c8/seed_0/weights"


def test_a_save_replaces_the_last(storage):
    path = files.absolute(storage) / "[2027] thesis" / "weights"
    assert not checkpoints.exists(path)
    checkpoints.save(path, {"earlier": np.ones(9)})
    checkpoints.save(path, TREE)
    assert checkpoints.exists(path)
    chex.assert_trees_all_equal(checkpoints.load(path), TREE, strict=True)


def test_threads_save_at_once(storage):
    paths = [files.absolute(storage) / str(number % 8) for number in range(16)]
    with futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda path: checkpoints.save(path, {"own": int(path.name)}), paths))
    assert [checkpoints.load(path)["own"] for path in paths[:8]] == list(range(8))


@pytest.mark.parametrize("left", ["_CHECKPOINT_METADATA", ".0123.part"])
def test_a_save_that_was_cut_short_does_not_count(storage, left):
    path = files.absolute(storage) / "weights"
    files.write_bytes(path / left, b"{")
    assert not checkpoints.exists(path)
    with pytest.raises(checkpoints.DamagedCheckpoint):
        checkpoints.load(path)
    checkpoints.save(path, TREE)
    assert checkpoints.load(path)["step"] == 3


@pytest.mark.parametrize("lost", ["nothing", "commit_success.txt"])
def test_whole_arrays_of_format_1_load_in_a_bucket(bucket, lost):
    kept = (file for file in FORMAT_1.iterdir() if file.name != lost)
    bucket.objects |= {"weights/": b""} | {f"weights/{f.name}": f.read_bytes() for f in kept}
    path = files.absolute("gs://lab/weights")
    assert checkpoints.exists(path)
    with np.load(FORMAT_1 / "arrays.npz") as stored:
        assert checkpoints.load(path)["curves"]["dev_loss"].tolist() == [*stored["curves/dev_loss"]]


def test_a_save_is_one_request_and_clearing_the_last_is_three(bucket):
    folder = files.absolute("gs://lab/seed_0")
    checkpoints.save(folder / "step_1", TREE)
    checkpoints.save(folder / "step_2", TREE)
    assert len(bucket.requests) == 2
    files.remove(files.entries(folder)[0])
    assert len(bucket.requests) == 5
    assert list(bucket.objects) == ["seed_0/step_2/arrays.npz"]


def test_a_refusal_is_not_taken_for_damage(bucket):
    path = files.absolute("gs://lab/weights")
    checkpoints.save(path, TREE)
    bucket.forbidden = {"GET"}
    for operation in (checkpoints.exists, checkpoints.load, checkpoints.digest):
        with pytest.raises(files.StorageError, match="Forbidden"):
            operation(path)


def test_the_digest_is_of_the_arrays_alone(tmp_path):
    def digest(**tree):
        path = files.absolute(tmp_path) / str(len(list(tmp_path.iterdir())))
        checkpoints.save(path, tree)
        return checkpoints.digest(path)

    table = np.arange(4, dtype=np.int32).reshape(2, 2)
    assert digest(a=table, b=1) == digest(b=1, a=np.asfortranarray(table))
    others = (table, table.T, table.ravel(), table.view(np.float32))
    assert len({digest(a=other) for other in others} | {digest(b=table)}) == 5


@pytest.mark.slow
def test_using_a_run_leaves_the_root_logger_alone(demo_run):
    program = f"""
import logging, rsajax
rsajax.load({str(demo_run.folder)!r}).listen("blue", ["blue", "red"])
print(logging.root.handlers, logging.root.level)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "[] 30\n", done.stderr


@pytest.mark.slow
def test_processes_wait_for_each_other_and_leave_the_root_logger_alone(tmp_path):
    program = """
import logging, sys, time
from rsajax.cli import cluster
from rsajax.storage import files
from rsajax.training import checkpoints
address, index, path = sys.argv[1], int(sys.argv[2]), files.absolute(sys.argv[3])
cluster.join(address, 2, index)
checkpoints.await_other_processes()
if index:
    time.sleep(0.5)
    checkpoints.save(path, {"late": 1})
checkpoints.await_other_processes()
print(checkpoints.exists(path), logging.root.handlers)
"""
    with socket.create_server(("127.0.0.1", 0)) as free:
        command = [sys.executable, "-c", program, f"127.0.0.1:{free.getsockname()[1]}"]
    pair = [subprocess.Popen([*command, n, tmp_path], stdout=subprocess.PIPE) for n in "01"]
    assert [process.communicate(timeout=120)[0] for process in pair] == [b"True []\n"] * 2
