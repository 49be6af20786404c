"""The stack at every malloc of real programs, against libunwind's."""

import re

import pytest
from harness import DEBIAN_PYTHON, preloaded, program

PARSE = """
import ast, json, threading
def parse():
    json.dumps(ast.dump(ast.parse(open(ast.__file__).read())))
thread = threading.Thread(target=parse)
thread.start()
thread.join()
"""
ROWS = "with recursive n(i) as (select 1 union select i + 1 from n limit 5000) select * from n"

PROGRAMS = {
    "python3": ([DEBIAN_PYTHON, "-c", PARSE], ""),
    "g++": (["g++", "-xc++", "-fsyntax-only", "-"], "#include <map>\nstd::map<int, int> m;"),
    "perl": (["perl", "-MPOSIX", "-MData::Dumper", "-e", "Dumper({map {$_ => [$_]} 1..999})"], ""),
    "sqlite3": (["sqlite3", ":memory:"], f"{ROWS} order by hex(randomblob(99));"),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_stacks_agree(name):
    command, text = PROGRAMS[name]
    result = preloaded(*command, input=text, library=program("libstacks_comparer.so"),
                       env={"PYTHONMALLOC": "malloc"})
    counts = re.findall(r"compared=(\d+) different=(\d+) cut=(\d+)", result.stderr)
    compared, different, cut = (sum(map(int, column)) for column in zip(*counts))
    assert compared > 5000 and different == 0 and cut == 0
