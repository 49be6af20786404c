"""Parses COUNT modules of the standard library, and keeps the last trees."""

import ast
import collections
import itertools
import sys
from pathlib import Path

paths = sorted(Path(ast.__file__).parent.glob("*.py"))
kept: collections.deque[ast.Module] = collections.deque(maxlen=32)
nodes = 0
for path in itertools.islice(itertools.cycle(paths), int(sys.argv[1])):
    kept.append(ast.parse(path.read_bytes()))
    nodes += sum(1 for _ in ast.walk(kept[-1]))
print(nodes)
