"""Joining a job of several processes."""

import ipaddress
import os
import re
from collections.abc import Mapping
from typing import Any

lazy import jax

from rsajax.errors import UserError

_HEARTBEAT_SECONDS = 20


def join(coordinator: str | None, processes: int | None, index: int | None) -> None:
    """Meets the other processes. Given nothing, JAX finds them on Slurm and on Cloud TPU."""
    named = (coordinator, processes, index) != (None, None, None)
    options = _named_job(coordinator, processes, index) if named else {}
    # That service would take SIGTERM for itself, and members need no collectives.
    jax.config.update("jax_enable_preemption_service", False)
    jax.config.update("jax_cpu_collectives_implementation", None)
    try:
        jax.distributed.initialize(
            heartbeat_timeout_seconds=_HEARTBEAT_SECONDS,
            local_device_ids=_own_gpus(os.environ),
            **options,
        )
    except (RuntimeError, ValueError) as error:
        raise UserError(
            f"Cannot join the job ({str(error).splitlines()[0]}); outside Slurm and Cloud TPU, "
            "give --coordinator, --processes and --process_index."
        ) from error


def _named_job(coordinator: str | None, processes: int | None, index: int | None) -> dict[str, Any]:
    host, _, port = (coordinator or "").rpartition(":")
    if not (host and port.isdecimal() and processes and index is not None and index < processes):
        raise UserError(
            "Give all of --coordinator=HOST:PORT, --processes=N and --process_index (0 to N-1)."
        )
    return {
        "coordinator_address": coordinator,
        # JAX's default is every interface. A host's own name often means 127.0.1.1 to itself.
        "coordinator_bind_address": coordinator if _is_loopback(host) else None,
        "num_processes": processes,
        "process_id": index,
        "cluster_detection_method": "deactivate",
    }


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _own_gpus(environment: Mapping[str, str]) -> list[int] | None:
    """Which of the visible GPUs this Slurm task should use. To JAX, [] means all of them.

    None leaves it to JAX, which takes the one numbered SLURM_LOCALID: that idles a task's other
    GPUs, and fails where each task sees only its own.
    """
    if "SLURM_STEP_TASKS_PER_NODE" not in environment or "JAX_LOCAL_DEVICE_IDS" in environment:
        return None
    # "2(x3),1" is three nodes of two tasks, and then a node of one.
    runs = re.findall(r"(\d+)(?:\(x(\d+)\))?", environment["SLURM_STEP_TASKS_PER_NODE"])
    by_node = [int(tasks) for tasks, nodes in runs for _ in range(int(nodes or 1))]
    tasks, task = by_node[int(environment["SLURM_NODEID"])], int(environment["SLURM_LOCALID"])
    visible = environment.get("CUDA_VISIBLE_DEVICES") or environment.get("ROCR_VISIBLE_DEVICES")
    if not visible:
        return [] if tasks == 1 else None
    gpus = list(range(len(visible.split(","))))
    per_task = environment.get("SLURM_GPUS_PER_TASK", "").rpartition(":")[2]  # as in "a100:2"
    on_node = int(environment.get("SLURM_GPUS_ON_NODE", 0))
    if per_task == str(len(gpus)) or len(gpus) < on_node:
        return gpus  # Slurm has dealt them out already
    return gpus[task::tasks] or [task % len(gpus)]
