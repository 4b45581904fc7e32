"""Usage: tidy.py BUILD_DIRECTORY. Runs clang-tidy on every C file of a build, on all cores.

A kernel's source is compiled once for each instruction set, but checked only for the narrowest
and the widest, which together take every branch of the vector headers.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SKIPPED_VARIANTS = ("-DSB_ISA=sse4", "-DSB_ISA=avx2")
# The static analyzer accesses a large heap at random, so it is faster with jemalloc, which
# packs objects by size, and with huge pages.
ENVIRONMENT = os.environ | {"LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": "thp:always"}


def main() -> int:
    build_directory = Path(sys.argv[1])
    commands = [
        entry
        for entry in json.loads((build_directory / "compile_commands.json").read_text())
        if not any(variant in entry["command"] for variant in SKIPPED_VARIANTS)
    ]
    database_directory = build_directory / "tidy"
    database_directory.mkdir(exist_ok=True)
    (database_directory / "compile_commands.json").write_text(json.dumps(commands))

    def check_source(source: str) -> bool:
        command = ["clang-tidy-22", "--quiet", "-p", str(database_directory), source]
        result = subprocess.run(
            command, capture_output=True, text=True, check=False, env=ENVIRONMENT
        )
        if result.returncode:
            print(result.stdout or result.stderr, end="", flush=True)
        return result.returncode == 0

    # The largest files start first, so that no core idles at the end.
    sources = sorted({entry["file"] for entry in commands}, key=os.path.getsize, reverse=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(check_source, sources))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
