"""Small profiles written to the letter of their formats, and ways to read reports back."""

import json
import struct

from harness import hotheap, program, report

KNOWN = program("formats_known")
MAPS = "1000-2000 r-xp 00000000 00:00 0 /opt/app/server\n"
NAMES = "# jit: 9000 10 main\n# jit: 9010 10 parse\n# jit: 9020 10 grow\n"

HEAP = f"""heap profile: 11: 310000 [13: 610000] @ heapprofile
# hotheap: 1
# run: 5f0c1b7a9d3e4c21
# program: /opt/app/server
# dump: 7
# reason: a \\x5d and a \\x5c
# memory: rss=900 live=300 rounding=20 cached=80 fragmented=50 metadata=10 profiler=40 \
anonymous=150 files=250
# something-new: ignored
#r 1 t=2 l=1 v=2,180000000000 f=2,2500,1 z=unknown
10: 10000 [10: 10000] @ 0x9011 0x9001
#r 0 t=1 c
1: 300000 [3: 600000] @ 0x9021 0x9011 0x9001
#b 1 6 1 50000000000
#b 1 7 1 40000000000
# thread: 1 reader
# thread: 2 worker 1
# label: 1 import
{NAMES}
MAPPED_LIBRARIES:
{MAPS}# end
"""


def cpu(records, layout="<Q", text=f"# hotheap: 1\n{NAMES}{MAPS}# end\n"):
    """A CPU profile at 1,000 Hz. Each record is a count and then addresses."""
    words = [0, 3, 0, 1000, 0]
    for count, *stack in records:
        words += [count, len(stack), *stack]
    words += [0, 1, 0]
    return struct.pack(f"{layout[0]}{len(words)}{layout[1]}", *words) + text.encode()


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def flat(*arguments, **options):
    rows = report("top", *arguments, **options)["rows"]
    return {row["name"]: row["flat"] for row in rows if row["flat"]}


def info(*arguments):
    return json.loads(hotheap("info", "--json", *arguments).stdout)


def refusal(*arguments, **options):
    result = hotheap("top", *arguments, status=1, errors="replace", **options)
    assert result.stdout == ""
    return result.stderr
