"""Writes profiles whose every number is chosen by the test."""

from dataclasses import dataclass, field

SECOND = 10**9
FIRST_ADDRESS, FUNCTION_SIZE = 0x10000, 0x100


@dataclass
class Row:
    stack: str  # root first, with ; between frames
    live: int
    allocated: int = 0
    objects: int = 1
    fields: str = ""  # of its #r line
    cohorts: dict = field(default_factory=dict)  # generation: variance of the live bytes


def folded(path, stacks):
    path.write_text("".join(f"{stack} {value}\n" for stack, value in stacks.items()))
    return path


def heap_dump(path, rows, *lines, run="1", dump=1):
    """A dump in hotheap's format. Its functions are named as generated code is."""
    addresses, body = {}, []
    for number, row in enumerate(rows):
        frames = [
            addresses.setdefault(name, FIRST_ADDRESS + FUNCTION_SIZE * len(addresses)) + 8
            for name in row.stack.split(";")
        ]
        body.append(
            f"{min(row.live, 1)}: {row.live} [{row.objects}: {row.allocated or row.live}] @ "
            + " ".join(map(hex, reversed(frames)))
        )
        body += [f"#r {number} {row.fields}"] if row.fields else []
        body += [f"#b {number} {born} 0 {variance}" for born, variance in row.cohorts.items()]
    live = f"{sum(min(row.live, 1) for row in rows)}: {sum(row.live for row in rows)}"
    allocated = sum(row.allocated or row.live for row in rows)
    text = [
        f"heap profile: {live} [{sum(row.objects for row in rows)}: {allocated}] @ heapprofile",
        "# hotheap: 1",
        f"# run: {run}",
        f"# pid: {run}",
        f"# dump: {dump}",
        f"# generation: {dump}",
        f"# time: {1_700_000_000 * SECOND + dump * 60 * SECOND}",
        *(f"# {line}" for line in lines),
        *(f"# jit: {start:x} {FUNCTION_SIZE:x} {name}" for name, start in addresses.items()),
        *body,
        "",
        "MAPPED_LIBRARIES:",
        "# end",
    ]
    path.write_text("\n".join(text) + "\n")
    return path


def series(directory, curves):
    """A dump a minute from {stack: live bytes in each dump}."""
    for index, values in enumerate(zip(*curves.values())):
        rows = [Row(stack, int(live), 10**12, 10**6) for stack, live in zip(curves, values)]
        heap_dump(directory / f"app.{index + 1:04}.heap", rows, dump=index + 1)
    return directory / "app"
