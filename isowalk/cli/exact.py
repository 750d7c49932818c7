"""The command `isowalk exact`, which prints an exact law."""

from typing import Annotated, Any

import typer

from . import common, inputs


def _spelled(value: Any) -> str:
    from flint import fmpq  # Python takes quadratic time to print a long integer

    return str(fmpq(value.p, value.q))


def _readable(value: Any) -> str:
    exactly = _spelled(value)
    if len(exactly) > 60:
        return f"{value.evalf(12)}  (rounded; --json prints it exactly)"
    return exactly if len(exactly) < 13 and value.q == 1 else f"{exactly}  ≈ {value.evalf(6)}"


@inputs.with_reading_options
def exact(
    context: typer.Context,
    file: inputs.File,
    table: Annotated[bool, typer.Option("--table", help="Also list every outcome with its probability.")] = False,
    seed: Annotated[int | None, typer.Option(help="Accepted as by the other commands; nothing here is random.")] = None,
    as_json: common.Json = False,
) -> None:
    """Print the exact total weight and marginals."""
    with common.clean_errors():
        from .. import reference
        from ..instances.errors import as_plain_text
        from ..reports.kinds import element_labels

        with common.progress_bar() as progress:
            instance = inputs.read_instance(context, file)
            law = reference.exact(instance)
            outcomes = law.table() if table else {}
            progress("total", 0.2)
            total = law.total
            progress("marginals", 0.5)
            marginals = law.marginals
        if as_json:
            data: dict[str, Any] = {"total": _spelled(total), "marginals": list(map(_spelled, marginals))}
            data |= {"n": instance.n, "k": instance.k, "edges": element_labels(instance), "notes": law.notes}
            listed = [{"set": subset, "probability": _spelled(chance)} for subset, chance in outcomes.items()]
            common.print_json(data | {"table": listed} if table else data)
            return
        lines = [*(f"note: {note}" for note in law.notes), f"total weight: {_readable(total)}", "marginals:"]
        lines += [f"  {instance.element_name(e)}: {_readable(chance)}" for e, chance in enumerate(marginals)]
        if table:
            lines += ["outcomes:", *(f"  {instance.set_name(S)}: {_readable(p)}" for S, p in outcomes.items())]
        print(as_plain_text("\n".join(lines)))
