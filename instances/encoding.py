"""Instances rebuilt from the plain data of their `to_json`."""

from typing import Any

import numpy as np

from .base import Instance
from .dpps import DPP, KDPP
from .errors import InputError, IsowalkError, brief, one_of
from .graphs import label_from_json
from .numbers import Numbers
from .oracles import Bases
from .tables import Table
from .trees import SpanningTrees


def _matrix(data: dict[str, Any], name: str) -> Any:
    return np.zeros((0, 0)) if data[name] == [] else data[name]


def _build(data: dict[str, Any]) -> Instance:
    one_of("type", data["type"], ("trees", "kdpp", "dpp", "table", "bases"))
    match data["type"]:
        case "trees":
            vertices = list(map(label_from_json, data["vertices"])) if "vertices" in data else None
            edges = [label_from_json(edge) for edge in data["edges"]]
            return SpanningTrees.from_edges(edges, data.get("weights"), vertices=vertices)
        case "kdpp" if "features" in data:
            return KDPP.from_features(_matrix(data, "features"), data["k"])
        case "kdpp":
            return KDPP(_matrix(data, "L"), data["k"])
        case "dpp":
            return DPP.from_marginal_kernel(_matrix(data, "K")) if "K" in data else DPP(_matrix(data, "L"))
        case "bases":
            if "field" not in data and not set(Numbers(_matrix(data, "matrix"), "matrix").exact) <= {0, 1}:
                raise InputError(
                    'the matrix is not all 0 and 1, so give its "field": a prime, or null for the rationals'
                )
            return Bases(_matrix(data, "matrix"), data.get("field", 2))
    sets = list(map(tuple, data["sets"]))
    if len(set(sets)) < len(sets):
        raise InputError("the table lists a set twice")
    weights = dict(zip(sets, data.get("weights", [1] * len(sets)), strict=True))
    return Table(weights, data.get("n"), strongly_rayleigh=data.get("strongly_rayleigh") is True)


def from_json(data: Any) -> Instance:
    try:
        return _build(data)
    except IsowalkError:
        raise
    except KeyError as error:
        raise InputError(f"the instance lacks the field {error}") from None
    except (TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{brief(data)} is not an instance in isowalk's JSON form: {error}") from None
