"""Independent members (seeds, settings) spread over processes and devices.

Members never exchange gradients. Each process takes its share, shards it over its own devices,
and meets the others at the end of a stage, with the workdir as their only channel.
"""

import dataclasses
import functools
import itertools
import queue
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from typing import Any, Self

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from rsajax import machine
from rsajax.compiling import in_float32, on_accelerator

# A CPU core is fastest with one member in its cache; an accelerator needs many to be kept busy.
_MEMBERS_ON_AN_ACCELERATOR = 32
_SHARED, _BY_MEMBER = PartitionSpec(), PartitionSpec("members")


@dataclasses.dataclass(frozen=True)
class Wave:
    """How many members run side by side, and where. More than that run in turn."""

    mesh: Mesh
    per_device: int

    @classmethod
    def fitting(cls, members: int) -> Self:
        devices = jax.local_devices()[:members]
        each = -(-members // len(devices))
        waves = -(-each // (_MEMBERS_ON_AN_ACCELERATOR if on_accelerator() else 1))
        return cls(Mesh(np.array(devices), ("members",)), -(-each // waves))

    @property
    def size(self) -> int:
        return self.mesh.size * self.per_device

    @property
    def at_once(self) -> int:
        """How many waves to run at a time. One CPU device runs as many programs as it has cores."""
        return 1 if on_accelerator() else max(1, _cores() // self.mesh.size)

    def share[T](self, tree: T) -> T:
        """Copies arrays to every device."""
        return jax.device_put(tree, NamedSharding(self.mesh, _SHARED))

    def stack[T](self, trees: Sequence[T]) -> T:
        """Shards a tree for each member over the devices. The last fills any spare places."""
        padded = [*trees, *[trees[-1]] * (self.size - len(trees))]
        stacked = jax.tree.map(lambda *arrays: np.stack(arrays), *padded)
        return jax.device_put(stacked, NamedSharding(self.mesh, _BY_MEMBER))

    def compile(self, function: Callable[[Any, Any], Any]) -> Any:
        """One program that runs `function(shared, member)` for every member of the wave."""

        def on_device(shared: Any, members: Any) -> Any:
            if self.per_device > 1:
                return jax.vmap(functools.partial(function, shared))(members)
            # vmap over one member would still turn slices into slower gathers.
            result = function(shared, jax.tree.map(lambda array: array[0], members))
            return jax.tree.map(lambda array: array[None], result)

        specs = _SHARED, _BY_MEMBER
        sharded = jax.shard_map(
            on_device, mesh=self.mesh, in_specs=specs, out_specs=_BY_MEMBER, check_vma=False
        )
        shared, by_member = (NamedSharding(self.mesh, spec) for spec in specs)
        return jax.jit(sharded, in_shardings=(shared, by_member), out_shardings=by_member)


def _cores() -> int:
    """How many to keep busy. Whoever sets a number of CPU devices means that many."""
    is_set = jax.config.values["jax_num_cpu_devices"] > 0
    return jax.local_device_count() if is_set else machine.cores()


def is_leader() -> bool:
    """Whether this is the process that writes what the members have in common."""
    return jax.process_index() == 0


def own_share[T](items: Sequence[T]) -> Sequence[T]:
    return items[jax.process_index() :: jax.process_count()]


def map_over_devices[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Calls the function on each item, in a thread for each accelerator or each core.

    The cores share one device, since every device compiles programs of its own.
    """
    places = jax.local_devices() if on_accelerator() else jax.local_devices()[:1] * _cores()
    free: queue.SimpleQueue = queue.SimpleQueue()
    for device in places:
        free.put(device)

    @in_float32
    def call(item: T) -> R:
        device = free.get()
        try:
            with jax.default_device(device):
                return function(item)
        finally:
            free.put(device)

    pool = futures.ThreadPoolExecutor(len(places))
    try:
        return list(pool.map(call, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def interleave[T](streams: Iterable[Iterator[T]], at_once: int) -> Iterator[T]:
    """The items of several streams, as threads make them. A stream waits while its item is used."""
    waiting, pull = iter(streams), in_float32(lambda stream: [*itertools.islice(stream, 1)])
    with futures.ThreadPoolExecutor(at_once) as pool:
        running = {pool.submit(pull, x): x for x in itertools.islice(waiting, at_once)}
        while running:
            done = next(futures.as_completed(running))
            stream, items = running.pop(done), done.result()
            yield from items
            for following in [stream] if items else itertools.islice(waiting, 1):
                running[pool.submit(pull, following)] = following
