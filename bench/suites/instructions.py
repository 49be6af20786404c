"""Instructions, loads, stores and branches in malloc and free, counted by callgrind."""

import re
import sys

from runner import Bench, BenchError, Command, allocators
from runner.allocators import Contender, Kind

TARGETS = [*allocators.TARGETS, "bench_fast_path"]
add_options = allocators.add_options

EVENTS = {"Ir": "instructions", "Dr": "loads", "Dw": "stores", "Bc": "branches"}
FUNCTIONS = ["malloc", "free"]


def profile(bench: Bench, contender: Contender) -> str:
    output = bench.scratch / "callgrind.out"
    # Through env, so that the library is loaded into the program and not into valgrind.
    bench.measure(Command([
        "valgrind", "--tool=callgrind", "--trace-children=yes", "--cache-sim=yes",
        "--branch-sim=yes", "--compress-strings=no", f"--callgrind-out-file={output}",
        "env", *(f"{name}={value}" for name, value in contender.env.items()),
        bench.program("bench_fast_path")]))
    return output.read_text()


def cost_per_call(text: str, caller: str) -> list[float]:
    """The mean inclusive cost of the calls that `caller` makes, for each of EVENTS."""
    events = re.findall(r"^events: (.*)", text, re.MULTILINE)[0].split()
    totals, calls = dict.fromkeys(events, 0), 0
    for section in re.findall(rf"^fn={caller}\n(.*?)\n\n", text, re.MULTILINE | re.DOTALL):
        for count, costs in re.findall(r"^calls=(\d+).*\n\S+ (.*)", section, re.MULTILINE):
            calls += int(count)
            for event, cost in zip(events, costs.split()):
                totals[event] += int(cost)
    if not calls:
        raise BenchError(f"callgrind saw no call from {caller}")
    return [totals[event] / calls for event in EVENTS]


def run(bench: Bench) -> None:
    if not bench.has("valgrind", "valgrind"):
        return
    contenders = allocators.choose(bench, allocators.usual(bench))
    profiles = {}
    for contender in contenders:
        try:
            profiles[contender.name] = profile(bench, contender)
        except BenchError:
            if contender.kind is Kind.HOTHEAP:
                raise
            # Some reserve more address space than valgrind has.
            print(f"leaving out {contender.name}: it fails under valgrind", file=sys.stderr)
    for function in FUNCTIONS:
        bench.table(
            f"One {function} of 48 to 96 bytes on a warm heap, rare slow paths included",
            ["", *EVENTS.values()],
            [[name, *cost_per_call(text, f"call_{function}")] for name, text in profiles.items()])
