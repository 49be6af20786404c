"""What a suite uses. A suite is a module in bench/suites/ with

- a docstring, whose first line says what it measures;
- `TARGETS`, the CMake targets to build first;
- `run(bench)`, which measures and calls `bench.table`;
- optionally `add_options(parser)`, whose values arrive in `bench.options`.
"""

from runner.bench import Bench
from runner.measure import BenchError, Command, Measurement, Runs, ratio

__all__ = ["Bench", "BenchError", "Command", "Measurement", "Runs", "ratio"]
