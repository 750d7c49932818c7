"""What the benchmarks share."""

import time


def seconds(function):
    began = time.perf_counter()
    function()
    return time.perf_counter() - began


def best_seconds(function, budget=0.5):
    """The fastest of as many runs as fit in the budget; at least one."""
    times = [seconds(function)]
    while sum(times) < budget and len(times) < 50:
        times.append(seconds(function))
    return min(times)


def table_lines(header, rows):
    yield "| " + " | ".join(header) + " |"
    yield "|" + "---|" * len(header)
    for row in rows:
        yield "| " + " | ".join(map(str, row)) + " |"


def print_table(header, rows):
    for line in table_lines(header, rows):
        print(line, flush=True)
    print()
