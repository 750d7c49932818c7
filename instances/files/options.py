"""The options that settle what a file leaves open."""

from dataclasses import dataclass
from typing import Any

from ..errors import InputError, brief, one_of

MATROID_FIELDS = {"binary-matroid": 2, "ternary-matroid": 3, "rational-matroid": None}
KINDS = ("edges", "adjacency", "kernel", "marginal-kernel", "features", *MATROID_FIELDS)


@dataclass(frozen=True)
class Options:
    k: int | None
    kind: str | None
    weight: str | None
    unweighted: bool
    reverse_edges: str | None
    largest_component: bool

    def __post_init__(self) -> None:
        one_of("kind", self.kind, (None, *KINDS))
        one_of("reverse_edges", self.reverse_edges, (None, "merge", "keep"))
        if self.weight is not None and self.unweighted:
            raise InputError("--weight and --unweighted exclude each other")
        if self.k is not None and self.kind not in (None, "kernel", "features"):
            raise InputError(f"--k goes with a kernel or features, not with --kind {self.kind}")
        if self.k is None and self.kind == "features":
            raise InputError("--kind features needs --k, the size of the subsets")
        if self.wants_matrix and (self.weight or self.unweighted or self.reverse_edges or self.largest_component):
            raise InputError("--weight, --unweighted, --reverse-edges and --largest-component apply to graphs only")

    @property
    def wants_matrix(self) -> bool:
        return self.k is not None or self.kind not in (None, "edges", "adjacency")

    def weight_column(self, names: list[Any], numeric: list[Any]) -> Any:
        """Which of the edge attributes holds the weights, or None. `numeric` are those that could."""
        if self.unweighted:
            return None
        wanted = self.weight or "weight"
        matches = [name for name in names if name == wanted] or [
            name for name in names if str(name).strip().casefold() == wanted.casefold()
        ]
        if len(matches) > 1:
            raise InputError(
                f"the edge attributes {matches} could each be the weight: keep one, or name it with --weight"
            )
        if matches:
            return matches[0]
        if self.weight is not None:
            raise InputError(f"--weight {self.weight!r} names no edge attribute; the file has {brief(names)}")
        if candidates := [name for name in numeric if str(name).casefold() not in ("id", "key", "label", "")]:
            raise InputError(
                f"the edges have the attributes {brief(candidates)}, of which none is called weight: choose one "
                "with --weight NAME (weight=), or ignore them with --unweighted (unweighted=True)"
            )
        return None
