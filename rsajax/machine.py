"""This host's processor."""

import contextlib
import os
import platform
import re
from pathlib import Path


def cores() -> int:
    """How many this process may use."""
    return os.process_cpu_count() or 1


def name() -> str:
    return _cpu_info("model name") or platform.processor() or platform.machine()


def instruction_set() -> str:
    """Text that differs between processors that cannot run each other's compiled programs."""
    return platform.machine() + platform.processor() + _cpu_info("flags|Features")


def _cpu_info(field: str) -> str:
    with contextlib.suppress(OSError):
        if found := re.search(rf"(?m)^(?:{field})\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return ""
