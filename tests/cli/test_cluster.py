"""What JAX is asked for. Nothing here joins a job, or lets JAX look for a cluster."""

import os

import jax
import pytest

from rsajax.cli import cluster
from rsajax.errors import UserError


@pytest.fixture
def join(monkeypatch):
    asked = {}
    monkeypatch.setattr(jax.distributed, "initialize", lambda **options: asked.update(options))
    monkeypatch.setattr(jax.config, "update", lambda name, value: None)

    def join(*flags, **environment):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", {name: str(value) for name, value in environment.items()})
            cluster.join(*flags or (None, None, None))
        return asked

    return join


@pytest.mark.parametrize("host", ["node0", "10.0.0.7", "[fd00::7]", "127.example.org"])
def test_other_hosts_can_reach_the_coordinator(join, host):
    asked = join(f"{host}:1234", 2, 0)
    assert (asked["coordinator_address"], asked["coordinator_bind_address"]) == (
        f"{host}:1234",
        None,
    )
    assert asked["cluster_detection_method"] == "deactivate"


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_a_job_on_loopback_listens_only_there(join, host):
    assert join(f"{host}:1234", 2, 0)["coordinator_bind_address"] == f"{host}:1234"


@pytest.mark.parametrize(
    "flags", [("node0", 2, 0), ("node0:", 2, 0), (":80", 2, 0), ("n:80", 2, 2), (None, None, 0)]
)
def test_a_job_named_in_part_is_refused(join, flags):
    with pytest.raises(UserError, match="Give all of"):
        join(*flags)


@pytest.mark.parametrize(
    ("visible", "more", "expected"),
    [
        (["0"] * 4, {"SLURM_GPUS_PER_TASK": 1}, [[0]] * 4),
        (["4", "5"], {"SLURM_GPUS_PER_TASK": "a100:1"}, [[0]] * 2),
        (["0,1", "2,3"], {"SLURM_GPUS_PER_TASK": 2}, [[0, 1]] * 2),
        (["0,1", "2,3"], {"SLURM_GPUS_ON_NODE": 4}, [[0, 1]] * 2),  # --gpu-bind=closest
        (["GPU-a,GPU-b,GPU-c,GPU-d"], {"SLURM_GPUS_ON_NODE": 4}, [[0, 1, 2, 3]]),
        (["0,1,2,3"] * 2, {"SLURM_GPUS_ON_NODE": 4}, [[0, 2], [1, 3]]),  # --gpus-per-node=4
        (["2,3"] * 2, {"SLURM_GPUS_PER_TASK": 1, "SLURM_GPUS_ON_NODE": 2}, [[0], [1]]),  # unbound
        (["0,1"] * 3, {}, [[0], [1], [0]]),
        ([""], {}, [[]]),
        (["0,1"], {"JAX_LOCAL_DEVICE_IDS": 1}, [None]),
    ],
)
def test_a_slurm_task_uses_the_gpus_that_it_was_given(join, visible, more, expected):
    node = {"SLURM_STEP_TASKS_PER_NODE": f"8(x2),{len(visible)},7", "SLURM_NODEID": 2, **more}
    assert expected == [
        join(SLURM_LOCALID=task, CUDA_VISIBLE_DEVICES=gpus, **node)["local_device_ids"]
        for task, gpus in enumerate(visible)
    ]


def test_outside_slurm_jax_chooses_the_gpus(join):
    assert join(CUDA_VISIBLE_DEVICES="0,1")["local_device_ids"] is None
