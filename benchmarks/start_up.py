"""`parity --help`, beside a Python that does nothing."""

import subprocess
import sys
from pathlib import Path
from statistics import median

from common import timed

if __name__ == "__main__":
    commands = ([Path(sys.executable).with_name("parity"), "--help"], [sys.executable, "-c", "pass"])
    ours, bare = (median(timed(subprocess.check_output, command)[0] for _ in range(11)) for command in commands)
    print(f"parity --help, median of 11: {ours:.3f} s, {ours / bare:.1f}× a bare Python's {bare:.3f} s")
