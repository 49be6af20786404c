"""The hardware and software that a result depends on."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, capture_output=True, text=True).stdout.strip()


def first_match(pattern: str, path: str) -> str:
    text = Path(path).read_text() if os.path.exists(path) else ""
    found = re.search(pattern, text, re.MULTILINE)
    return found[1] if found else "unknown"


def describe() -> dict[str, str]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return {
        "processor": first_match(r"^model name\s*: (.*)", "/proc/cpuinfo"),
        "cores": str(len(os.sched_getaffinity(0))),
        "memory": f"{memory / 2**30:.0f} GiB",
        "system": first_match(r'^PRETTY_NAME="(.*)"', "/etc/os-release"),
        "kernel": f"{platform.release()} {platform.machine()}",
        "libc": " ".join(platform.libc_ver()),
        "huge pages": first_match(r"\[(\w+)\]", "/sys/kernel/mm/transparent_hugepage/enabled"),
    }


def package_version(name: str) -> str:
    """The version of a Debian package."""
    if not shutil.which("dpkg-query"):
        return "unknown"
    return output_of("dpkg-query", "--show", "--showformat=${Version}", name) or "unknown"
