"""Time whole processes in pairs against their peers: python3 -m tests.benchmark

Both sides use the interpreter that runs this. A peer that is not installed is skipped.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.benchmark.jobs import COLUMNS, DT, GROUPS, NB, PANDAS, RANGER, RPART, SKLEARN
from tests.benchmark.shapes import get_data_path
from tests.common_block import ROOT

START_UP_COMMANDS = {
    SKLEARN: [sys.executable, "-c", "import sklearn"],
    RPART: ["Rscript", "-e", "library(rpart)"],
    PANDAS: [sys.executable, "-c", "import pandas, sklearn"],
    COLUMNS: [sys.executable, "-c", "import pandas, sklearn"],
    RANGER: ["Rscript", "-e", "library(ranger)"],
    "mlpack_nbc": ["mlpack_nbc", "--version"],
    "mlpack_random_forest": ["mlpack_random_forest", "--version"],
}


def measure_command(command):
    """Return the seconds and the largest process's peak memory in MB, or None on failure."""
    start = time.perf_counter()
    null = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=str(ROOT), stdout=null, stderr=null) as process:
        _, status, usage = os.wait4(process.pid, 0)
    maxrss_per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return None if status else (time.perf_counter() - start, usage.ru_maxrss / maxrss_per_megabyte)


def find_installed_peers():
    for peer, command in START_UP_COMMANDS.items():
        if shutil.which(command[0]) and measure_command(command):
            seconds = median(measure_command(command)[0] for _ in range(3))
            print(f"{Path(peer).name}: at least {seconds:.2f} s of each run is start-up")
            yield peer
        else:
            print(f"{Path(peer).name}: skipped, as its library is not installed")


def expand_command(command, directory):
    def resolve_placeholder(match):
        return str(directory if match[1] == "out" else get_data_path(match[1], directory))

    arguments = [re.sub(r"\{(.+?)\}", resolve_placeholder, word) for word in command.split()]
    if command.startswith("mlpack"):
        return arguments
    return ["Rscript" if arguments[0].endswith(".R") else sys.executable, *arguments]


def compare_commands(commands, run_count):
    """Return a line of medians. The commands alternate, so that both run under the same load."""
    measurements = [[measure_command(command) for command in commands] for _ in range(run_count)]
    if not all(map(all, measurements)):
        return "failed"
    sides = [
        f"{median(s for s, _ in side):7.3f} {max(m for _, m in side):5.0f}"
        for side in zip(*measurements)
    ]
    if len(commands) == 2:
        sides.append(f"{median(peer[0] / ours[0] for ours, peer in measurements):6.2f}x")
    return " ".join(sides)


def main():
    parser = argparse.ArgumentParser(prog="python3 -m tests.benchmark", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern to find in group or job")
    parser.add_argument("--runs", type=int, default=5, help="pairs for each job (default: 5)")
    parser.add_argument("--alone", action="store_true", help="time the scripts without peers")
    args = parser.parse_args()
    jobs = [
        job
        for group, list_jobs in GROUPS.items()
        for job in list_jobs()
        if re.search(args.only, f"{group} {job[0]}", re.IGNORECASE)
    ]
    if not jobs:
        parser.error("no job matches; see tests/benchmark/jobs.py")
    peers = [] if args.alone else [NB, DT, *find_installed_peers()]
    failed = False
    print(" ours s    MB" + "  peer s    MB   ratio" * bool(peers) + "  job")
    with tempfile.TemporaryDirectory() as directory:
        for name, ours, peer in jobs:
            required_tables = re.findall(r"\{(htru2|adult-\w+|sms-\w+)", ours)
            if not all(get_data_path(table, directory).exists() for table in required_tables):
                line = f"needs {required_tables[0]} in datasets/"
            else:
                *setup_commands, ours = ours.split(" && ")
                for command in setup_commands:
                    measure_command(expand_command(command, Path(directory)))
                commands = [ours, peer] if peer.split()[0] in peers else [ours]
                commands = [expand_command(command, Path(directory)) for command in commands]
                line = compare_commands(commands, args.runs)
            failed |= line == "failed"
            print(f"{line:{35 if peers else 13}}  {name}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
