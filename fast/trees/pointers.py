"""A tree as parent pointers. An exchange costs the length of its cycle, which beats splaying while that is short."""

from typing import Any

import numpy as np

from ...instances import Array
from ..compiler import compiled_step

# Node v + 1 is vertex v, with the edge to its parent. Node 0 lies above the root.
VERTEX = np.dtype([("parent", "u4"), ("visit", "u4"), ("resistance", "f8")])


@compiled_step
def exchange(nodes: Array, held: Array, u: Any, v: Any, resistance: float, number: Any, fraction: float) -> int:
    """As the link-cut tree's `exchange`. Returns the number of edges that it climbed."""
    visit = np.uint32(nodes[0].resistance + 1)  # node 0 has no edge, so it keeps the count of visits
    if visit == 0xFFFFFFFF:
        for x in range(len(nodes)):
            nodes[x].visit = 0
        visit = np.uint32(1)
    nodes[0].resistance = visit
    # Both ends climb in turn, until one steps where the other has been.
    a = u
    b = v
    climbed = 0
    while not a or nodes[a].visit != visit:
        nodes[a].visit = visit
        a, b = b, nodes[a].parent
        climbed += 1
    top = a
    total = resistance
    for x in (u, v):
        while x != top:
            total += nodes[x].resistance
            x = nodes[x].parent
    rest = fraction * total
    for end, other in ((u, v), (v, u)):
        x = end
        while x != top:
            rest -= nodes[x].resistance
            if rest < 0:  # the path from this end up to the edge dropped turns round
                while True:
                    node = nodes[end]
                    node.resistance, resistance = resistance, node.resistance
                    held[end], number = number, held[end]
                    node.parent, other, end = other, end, node.parent
                    if other == x:
                        return climbed
            x = nodes[x].parent
    return climbed
