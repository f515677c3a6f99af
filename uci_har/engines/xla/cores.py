"""The processor's cores, and sharing each batch between two of them.

XLA runs independent operations side by side, but a recurrent layer's many small ones form a chain.
Giving two cores half of each batch makes such a fit 1.4 to 1.8 times as fast. It changes the
rounding, so whether it is done depends on the network and the batch size alone.
"""

import threading
from collections import defaultdict
from functools import cache
from typing import Any
from weakref import WeakSet

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree
from jax.sharding import Mesh
from jaxlib.xla_client import make_cpu_client

from uci_har.engines.engine import Optimizer
from uci_har.engines.graph import Graph
from uci_har.threads import core_count

AXIS = "cores"
WITHOUT_YNNPACK: dict[str, Any] = {"xla_cpu_experimental_ynn_fusion_type": ""}
"""XLA would hand products and sums to that library. At these networks' sizes its own code is
faster: `motionnet` trains 1.1 to 1.4 times as fast."""
launching = threading.RLock()
"""Programs that share two cores must reach both in the same order."""
_users: dict[int, WeakSet[object]] = defaultdict(WeakSet)


@cache
def devices(pair: int) -> list[Any]:
    """Two CPU devices of our own. `jax.devices` would start CUDA, and by default has only one."""
    client: Any = make_cpu_client(num_devices=2)
    return client.devices()


def least_busy_pair(user: object) -> Mesh:
    with launching:
        pair = min(range(max(1, core_count() // 2)), key=lambda pair: len(_users[pair]))
        _users[pair].add(user)
        return Mesh(devices(pair), (AXIS,))


def can_share(graph: Graph, optimizer: Optimizer) -> bool:
    """Batch norm needs the whole batch, and a dropout mask may not have its rows first."""
    operators = {node.op for node in graph.nodes.values()}
    can = optimizer.divisible and optimizer.batch_size % 2 == 0 and not graph.masks
    return can and "BatchNorm" not in operators and bool(operators & {"RNN", "batch_dot"})


def own_half(array: jax.Array) -> jax.Array:
    return array.reshape(2, -1, *array.shape[1:])[jax.lax.axis_index(AXIS)]


def pooled(means: Any, labels: jax.Array) -> Any:
    """Each core's means over its labels, as means over all. One exchange, as each costs a wait."""
    flat, unravel = ravel_pytree(means)
    sums = jax.lax.psum(jnp.append(flat * labels, labels), AXIS)
    return unravel(sums[:-1] / jnp.maximum(sums[-1], 1))
