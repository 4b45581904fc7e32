"""Replays runs of BLAST+, which CI repeats across tests and under the sanitizers.

SB_ORACLE_CACHE names the cache's directory; without it, every command is run. An entry's key is the
command, its input and the contents of its working directory. Installed programs and tests/data are
keyed by path alone, so the cache must not outlive one CI run.
"""

import hashlib
import os
import pickle
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

PROGRAMS = {
    f"/usr/bin/{name}"
    for name in "blastn blastp blastx tblastn tblastx psiblast makeblastdb blastdbcmd".split()
}
DATA = str(Path(__file__).resolve().parents[1] / "data")
DIRECTORY_PLACEHOLDER = b"\0working directory\0"
TIMEOUT_SECONDS = 300

Result = subprocess.CompletedProcess[bytes]


def hash_files(directory: Path) -> dict[str, bytes] | None:
    """Returns a digest for each entry below `directory`, or None if one is a link or a FIFO."""
    digests = {}
    for path in sorted(directory.rglob("*")):
        mode = path.lstat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            return None
        content = path.read_bytes() if stat.S_ISREG(mode) else b""
        digests[str(path.relative_to(directory))] = b"%o" % mode + hashlib.sha256(content).digest()
    return digests


def is_cacheable(argv: list[str], environment: dict[str, str]) -> bool:
    """Returns whether `argv` is BLAST+, and names only files in its directory and tests/data."""
    words = " ".join([*argv, environment.get("BLASTDB", "")]).replace(DATA, "data").split()
    return shutil.which(argv[0], path=environment["PATH"]) in PROGRAMS and not any(
        word.startswith("/") or ".." in word for word in words
    )


def store_entry(entry: Path, result: Result, directory: Path, before: dict[str, bytes]) -> None:
    """Stores `result` and the files that its command wrote, unless a replay would differ."""
    after = hash_files(directory)
    if result.returncode or after is None or before.keys() - after.keys():
        return
    files = {
        name: (directory / name).read_bytes()
        for name, digest in after.items()
        if before.get(name) != digest and (directory / name).is_file()
    }
    if any(bytes(directory) in content for content in files.values()):
        return
    streams = [
        stream.replace(bytes(directory), DIRECTORY_PLACEHOLDER)
        for stream in (result.stdout, result.stderr)
    ]
    entry.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=entry.parent, delete=False) as file:
        pickle.dump((streams, files), file)
    os.replace(file.name, entry)  # tests run concurrently


def replay_entry(entry: Path, argv: list[str], directory: Path) -> Result:
    streams, files = pickle.loads(entry.read_bytes())
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return Result(argv, 0, *(s.replace(DIRECTORY_PLACEHOLDER, bytes(directory)) for s in streams))


def run_command(
    argv: list[str],
    directory: Path,
    variables: dict[str, str],
    stdin: bytes = b"",
    input_names: Iterable[str] | None = None,
) -> Result:
    """Runs or replays `argv` in `directory`, with `variables` added to the environment.

    `input_names`, if given, are the files of `directory` that determine the result.
    """
    environment = os.environ | variables
    cache = os.environ.get("SB_ORACLE_CACHE")
    digests = hash_files(directory) if cache and is_cacheable(argv, environment) else None
    if digests is not None:
        inputs = digests if input_names is None else [digests[name] for name in input_names]
        key = repr((argv, variables, stdin, inputs)).replace(str(directory), ".")
        entry = Path(cache, hashlib.sha256(key.encode()).hexdigest())
        if entry.exists():
            return replay_entry(entry, argv, directory)
    result = subprocess.run(
        argv,
        cwd=directory,
        input=stdin,
        env=environment,
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    if digests is not None:
        store_entry(entry, result, directory, digests)
    return result
