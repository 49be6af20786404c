"""A file that cannot be read gets a message that names it and the cause."""

import gzip
import re
import struct

import pytest

from formats.samples import HEAP, KNOWN, MAPS, cpu, flat, refusal, saved
from harness import hotheap, run

FOREIGN_HEAP = "heap profile: 2: 16 [2: 16] @ heapprofile\n1: 8 [1: 8] @ 0x1001\n"
PROTO_HEAD = b"\x0a\x04\x08\x01\x10\x01\x32\x00\x32\x01n"  # one sample type, two strings

CAUSES = [
    (b"", "is empty"),
    (b" \r\n\n", "is empty"),
    (gzip.compress(b""), "is empty"),
    (b"Dear reader,\n", "not a profile"),
    (b"\x89PNG\r\n\x1a\n" + bytes(30), "not a profile"),
    (b"PERFILE2" + bytes(100), "perf script"),
    (b"\xfd7zXZ\x00", "xz"),
    (HEAP.encode("utf-16"), "UTF-16"),
    (b"<!DOCTYPE html>", "web page"),
    (gzip.compress(HEAP.encode())[:-9], "gzip data is cut short"),
    (gzip.compress(HEAP.encode())[:-8] + bytes(8), "gzip data is damaged"),
    (b"\x28\xb5\x2f\xfd\x24\x10", "zstd data is cut short"),
    (HEAP.replace("hotheap: 1", "hotheap: 2"), "newer release"),
    (HEAP.replace("# end", ""), "cut short"),
    (HEAP.replace("10: 10000 [", "10: ten ["), "line 10: expected COUNT"),
    (HEAP.replace("0x9021", "0x90z1"), "line 12: expected an address"),
    (HEAP.replace("#r 0", "#r 2"), "line 11"),
    (HEAP.replace("v=2,", "v=-2,"), "line 9"),
    (HEAP + HEAP, "second profile"),
    (HEAP.replace("heapprofile", "fragmentation"), "known kind"),
    (FOREIGN_HEAP, "cut short"),
    (FOREIGN_HEAP + "MAPPED_LIBRARIES:\n10-20 r--p 0 00:00 0 /a\n1000-20", "cut short"),
    ("heap_v2/1\n t*: 1: 8 [0: 0]\n@ 0x1001\n", "cut short"),
    ("heap_v2/1\n t*: 1: 8 [0: 0]\n@ 0x1001\n@ 0x1002\nMAPPED_LIBRARIES:\n", "line 4"),
    (cpu([(1, 0x9000)], text="")[:-8], "cut short"),
    (cpu([(1, 0x9000)])[:-6], "cut short"),
    (struct.pack("<8Q", 0, 3, 0, 0, 0, 0, 1, 0), "sampling period"),
    (PROTO_HEAD + b"\x12\x04\x08\x07\x10\x01", "damaged"),  # no such location
    (PROTO_HEAD + b"\x12\x00", "damaged"),  # no value
    (PROTO_HEAD + b"\x12\x09\x10", "cut short"),
    ("main;a 1\rmain;b 2\r", "carriage return"),
    (HEAP.replace("\n", "\r"), "carriage return"),
    ("app cycles 1\r401000 main\r", "carriage return"),
    ("main;a 1\nmain;b\nmain 2\n", "line 2"),
    ("main;a 1\nmain;b 1,234\n", "line 2"),
]


@pytest.mark.parametrize("content, cause", CAUSES, ids=range(len(CAUSES)))
def test_cause_is_named(tmp_path, content, cause):
    path = saved(tmp_path / "input", content)
    message = refusal(path)
    assert message.startswith(f"hotheap: {path}: ") and cause in message
    assert message.count("\n") == 1


def test_what_is_no_file_of_ours(tmp_path):
    assert "No such file" in refusal(tmp_path / "missing")
    assert "directory" in refusal(tmp_path)
    assert "a program" in refusal(KNOWN, KNOWN)
    assert "standard input: the file is empty" in refusal("-", input="")


@pytest.mark.parametrize("whole", [HEAP.encode().rstrip(), cpu([(1, 0x9000)]).rstrip()],
                         ids=["heap", "cpu"])
def test_no_part_of_our_file_passes_for_the_whole(tmp_path, whole):
    for length in range(len(whole) - 1, 0, -13):
        assert refusal(saved(tmp_path / "input", whole[:length]))


def test_what_gperftools_left_out_is_noted(tmp_path):
    def notes(rows):
        text = FOREIGN_HEAP + rows + "\nMAPPED_LIBRARIES:\n" + MAPS
        return hotheap("top", saved(tmp_path / "input", text)).stderr

    assert "do not add up" in notes("")
    assert "keeps 32 frames" in notes("1: 8 [1: 8] @" + " 0x1001" * 32)
    assert not re.search("add up|frames", notes("1: 8 [1: 8] @" + " 0x1001" * 30))


DEEP = {
    "folded": lambda depth: "f;" * (depth - 1) + "f 8\n",
    "heap": lambda depth: HEAP.replace("0x9021 0x9011 0x9001", "0x9021 " * depth),
    "cpu": lambda depth: cpu([(8, *[0x9021] * depth)]),
}


@pytest.mark.parametrize("kind", DEEP)
def test_depth_limit(tmp_path, kind):
    assert flat(saved(tmp_path / "input", DEEP[kind](65536)))
    assert "limit of 65536 frames" in refusal(saved(tmp_path / "input", DEEP[kind](65537)))


def test_line_limit(tmp_path):
    assert "limit of 16 MiB" in refusal(saved(tmp_path / "input", "f" * (16 << 20) + " 1\n"))


def test_decompression_limit(tmp_path):
    megabytes = run("zstd", "-c", input=bytes(16 << 20), text=False).stdout
    bomb = saved(tmp_path / "input", megabytes * 4096)
    assert "expands past the limit of 256 MiB" in refusal(bomb)
