"""Includes point down only."""

import re

import pytest

from harness import SOURCE

# Top first. Directories on one line may not include each other.
LAYERS = {
    "src": ["shim", "control", "heap cpu", "profile", "alloc unwind", "base"],
    "tools/hotheap": ["cli", "serve", "view", "analyze", "record", "format symbol", "model"],
}


@pytest.mark.parametrize("root", LAYERS)
def test_includes_point_down(root):
    depth = {name: level for level, line in enumerate(LAYERS[root]) for name in line.split()}
    everywhere = {name for layers in LAYERS.values() for line in layers for name in line.split()}
    downward, wrong = 0, []
    for path in (SOURCE / root).rglob("*.[ch]"):
        own = path.relative_to(SOURCE / root).parts[0]
        assert own in depth, f"{root}/{own} has no place in the layers"
        for other in re.findall(r'^\s*#\s*include "([^/"]+)/', path.read_text(), re.MULTILINE):
            if depth.get(other, -1) > depth[own]:
                downward += 1
            elif other != own and (other in everywhere or other == ".."):
                wrong.append(f"{path.relative_to(SOURCE)} includes {other}/")
    assert not wrong
    assert downward > 0
