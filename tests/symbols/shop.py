"""Builds shop.c in any way, profiles it, and knows the right answers."""

import re
import struct
from pathlib import Path

from harness import dumps, hotheap, preloaded, report, run

HERE = Path(__file__).resolve().parent
SOURCE = HERE / "shop.c"
FLAGS = ["-O2", "-g", "-fno-optimize-sibling-calls", "-Wl,--build-id"]
SECTION = r"(?m)^ *\[ *\d+\] {} +\w+ +(\w+) (\w+) (\w+)"


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    return next(i + 1 for i, line in enumerate(lines) if line.endswith("// " + comment))


# Self and cumulative bytes, with inlined calls and from the symbol table alone.
INLINED = {"wrap_item": (600, 600), "pack_box": (0, 600), "take_order": (300, 900),
           "restock": (150, 150), "main": (0, 1050)}
SYMBOLS_ONLY = {"take_order": (900, 900), "restock": (150, 150), "main": (0, 1050)}
LINES = {line_of("in wrap_item"): (600, 600), line_of("in pack_box"): (0, 600),
         line_of("in take_order"): (0, 600), line_of("receipt"): (300, 300),
         line_of("deeper"): (0, 100), line_of("shelf"): (150, 150),
         line_of("order"): (0, 900), line_of("stock"): (0, 150)}


def build(path, *flags, compiler="gcc", source=SOURCE):
    path.parent.mkdir(parents=True, exist_ok=True)
    run(compiler, *FLAGS, source, "-o", path, *flags, cwd=path.parent)
    return path


def profile(program, *arguments, name="heap"):
    prefix = program.parent / name
    preloaded(program, *arguments, env={"HEAPPROFILE": prefix, "HOTHEAP_SAMPLE": "exact"})
    return dumps(prefix)[-1]


def values(*arguments, **options):
    rows = report("top", *arguments, **options)["rows"]
    return {row["name"]: (row["flat"], row["cum"]) for row in rows}


def functions(*arguments, **options):
    return {name: pair for name, pair in values(*arguments, **options).items() if name in INLINED}


def lines(*arguments, **options):
    return {int(found[1]): pair for name, pair in values("--by=line", *arguments, **options).items()
            if (found := re.search(r"shop\.c:(\d+)", name))}


def notes(*arguments, **options):
    return hotheap("top", *arguments, **options).stderr


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def section(path, name):
    """A section's address, file offset and size."""
    found = re.search(SECTION.format(re.escape(name)), run("readelf", "-SW", path).stdout)
    return [int(field, 16) for field in found.groups()]


def cpu_profile(path, module, counts, mapped_as=None):
    """Writes a profile with so many samples of 10 ms at each file offset of `module`."""
    base = 0x7f0000000000
    words = [0, 3, 0, 10000, 0]
    for offset, count in counts.items():
        words += [count, 1, base + offset]
    span, name = f"{base:x}-{base + 0x10000000:x}", mapped_as or module
    maps = f"{span} {name} (@0) {build_id(module)}\n{span} r-xp 00000000 00:00 0 {name}\n"
    path.write_bytes(struct.pack(f"{len(words) + 3}Q", *words, 0, 1, 0) + maps.encode())
    return path


def instructions(path, objdump="objdump"):
    """What objdump finds under each label: file offset, address and text."""
    found = {}
    for block in run(objdump, "-dFw", "--no-show-raw-insn", path).stdout.split("\n\n"):
        if head := re.match(r"(\w+) <(.+)> \(File Offset: (\w+)\):", block):
            shift = int(head[3], 16) - int(head[1], 16)
            found[head[2]] = [(int(address, 16) + shift, int(address, 16), text)
                              for address, text in re.findall(r"(?m)^ *(\w+):\t(.*)", block)]
    return found
