"""A long run with threads, forks, dlopen and a dump each second stays the same size."""

import contextlib
import os
import re
import time
from pathlib import Path

from harness import program
from process.stage import FOREVER, Stage, comment, is_whole

SECONDS = int(os.environ.get("SOAK_SECONDS", 1200))
READINGS = SECONDS // 40 * 4  # one in 10 s, and as many in each quarter

# Blocks are filled, or the resident size would creep up for hours as their pages are first touched.
LOOPS = [
    "fill 2000 pause 50",
    "thread { fill 300 thread { fill 30 } } pause 50",
    "background { fill 100 pause 300 } pause 100",
    f"dlopen {program('libprocess_plugin.so')} pause 100",
    "fork { fill 100 thread { fill 10 } _exit 0 } pause 250",
    # Not exit: glibc's own lock for it may be inherited from the thread in dlclose.
    "fork { fill 3000 _exit 0 } spawn pause 2000",
]


def measure(pid):
    process = Path(f"/proc/{pid}")
    status = (process / "status").read_text()
    return {
        "resident KiB": int(re.search(r"VmRSS:\s*(\d+)", status)[1]),
        "mappings": (process / "maps").read_text().count("\n"),
        "descriptors": len(os.listdir(process / "fd")),
        "timers": (process / "timers").read_text().count("ClockID:"),
    }


def median(readings, key):
    return sorted(reading[key] for reading in readings)[len(readings) // 2]


def test_soak(tmp_path):
    script = " ".join(f"background {{ repeat {FOREVER} {{ {loop} }} }}" for loop in LOOPS) + " wait"
    stages = {mode: Stage(tmp_path / mode, mode) for mode in ("auto", "exact")}
    readings = {mode: [] for mode in stages}
    env = {"HEAP_PROFILE_TIME_INTERVAL": 1, "HOTHEAP_KEEP": 5, "NEIGHBOUR_WATCHES_FORK": 1}
    with contextlib.ExitStack() as stack:
        actors = {
            mode: stack.enter_context(stage.start(script, **env)) for mode, stage in stages.items()
        }
        for _ in range(READINGS):
            time.sleep(SECONDS / READINGS)
            for mode, actor in actors.items():
                assert actor.poll() is None
                readings[mode].append(measure(actor.pid))
                of_children = list(stages[mode].directory.glob("app*_*"))
                assert of_children, "the loop that forks and spawns has stalled"
                for path in of_children:
                    assert is_whole(path)
                    path.unlink()

    growth = []
    for mode, stage in stages.items():
        print(f"\n{mode}: {comment(stage.dumps()[-1], 'dump')} dumps")
        assert int(comment(stage.dumps()[-1], "dump")) > 0.9 * SECONDS
        for key in readings[mode][0]:
            quarters = [
                median(readings[mode][start:start + READINGS // 4], key)
                for start in range(0, READINGS, READINGS // 4)
            ]
            print(f"  median {key} in each quarter: {quarters}")
            if quarters[3] > 1.05 * quarters[1] + 2:
                growth.append((mode, key))
    assert not growth
