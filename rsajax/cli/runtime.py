"""Process-wide JAX settings: devices, the compilation cache and jobs of several processes."""

import hashlib
import importlib.metadata
import importlib.util
import logging
import os
from pathlib import Path
from typing import Any

lazy import jax

from rsajax import machine
from rsajax.cli import cluster
from rsajax.config import Config, Setting
from rsajax.errors import UserError
from rsajax.storage import folders

FLAGS = {
    "cpu_devices": Setting(
        int, "CPU devices; by default, one serves every core.", limits=(1, 1024)
    ),
    "distributed": Setting(bool, "Share the work among the processes of a Slurm or TPU job."),
    "coordinator": Setting(str, "With --distributed elsewhere: HOST:PORT of process 0."),
    "processes": Setting(int, "With --coordinator: how many processes.", limits=(1, 65536)),
    "process_index": Setting(int, "With --coordinator: which this is.", limits=(0, 65535)),
    "timings": Setting(bool, "Print the seconds that each piece of work takes."),
}
# The products are too small to gain from tuning, which would take most of a run on a GPU, and
# loops that run inside a CUDA graph need not wait for the host at each turn.
_GPU_FLAGS = (
    "--xla_gpu_enable_triton_gemm=false --xla_gpu_autotune_level=0 "
    "--xla_gpu_enable_command_buffer=+WHILE,+CONDITIONAL --xla_gpu_graph_min_graph_size=1"
)
# With a member on every core, splitting an operation among threads is pure overhead.
_BUSY_CORES_FLAG = "--xla_disable_hlo_passes=cpu-parallel-task-assigner"
# Where the processor has 512-bit vectors, they halve the time of exp and tanh.
_WIDE_VECTORS_FLAG = "--xla_cpu_prefer_vector_width=512"
_is_configured = False


def set_up_jax(*, seeds: int = 10) -> None:
    """Gives this process the commands' settings for JAX. Call it before anything else uses JAX.

    Compiled programs are then kept between processes, up to `seeds` cores each train a seed of
    their own, and a GPU skips the tuning that would take most of its time.
    """
    seeds = Config.settings()["seeds"].check("seeds", seeds)
    _set_up(seeds, devices=_given_devices() or min(machine.cores(), seeds))


def configure(given: dict[str, Any], *, members: int) -> None:
    """Sets JAX up for `members` independent pieces of work, and takes `FLAGS` out of `given`."""
    global _is_configured
    flags = {name: given.pop(name) for name in FLAGS if name in given}
    if _is_configured:  # as it is before plugins are imported
        return
    _is_configured = True
    _set_up(members, flags.get("cpu_devices") or _given_devices())
    if flags.get("timings"):
        logging.getLogger("rsajax.timing").setLevel(logging.DEBUG)
    if flags.keys() & {"coordinator", "processes", "process_index"} or flags.get("distributed"):
        cluster.join(flags.get("coordinator"), flags.get("processes"), flags.get("process_index"))
        if jax.process_index():
            logging.getLogger("rsajax").setLevel(logging.ERROR)


def _given_devices() -> int:
    return int(os.environ.get("JAX_NUM_CPU_DEVICES") or 0)


def _set_up(members: int, devices: int) -> None:
    try:
        # Several devices go in step, at the slowest core's pace. One lets each core keep its own.
        if devices:
            jax.config.update("jax_num_cpu_devices", devices)
    except RuntimeError:
        raise UserError(
            "JAX has already started; restart Python, and call rsajax.set_up_jax() first."
        ) from None
    tuning = [_GPU_FLAGS] if importlib.util.find_spec("jax_plugins") else []
    tuning += [_BUSY_CORES_FLAG] if members >= machine.cores() else []
    tuning += [_WIDE_VECTORS_FLAG]
    # The user's own flags come last, and so win.
    users = os.environ.get("XLA_FLAGS", "").split()
    ours = [flag for flag in " ".join(tuning).split() if flag not in users]
    os.environ["XLA_FLAGS"] = " ".join(ours + users)
    if cache := compilation_cache():
        jax.config.update("jax_compilation_cache_dir", str(cache))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def compilation_cache() -> Path | None:
    """A folder for compiled programs, unless another user could plant one there."""
    processor = hashlib.sha256(machine.instruction_set().encode()).hexdigest()[:12]
    path = folders.cache_dir() / f"compiled-{importlib.metadata.version('jaxlib')}-{processor}"
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = path.lstat()
    except OSError:
        return None
    shared = os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o077)
    return None if shared else path
