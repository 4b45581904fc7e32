"""The PEP 517 backend: builds the library with CMake, and packs it with the Python package.

It has no requirements, so that `pip install` works on a host that cannot reach a package index.
"""

import base64
import hashlib
import io
import os
import re
import stat
import subprocess
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

Settings = dict[str, str] | None
SOURCES = "CMakeLists.txt CHANGELOG.md LICENSE README.md pyproject.toml".split()
SOURCES += "cmake docs engine examples kernels library packaging python".split()


def read_version() -> str:
    cmake_text = Path("CMakeLists.txt").read_text()
    return str(re.findall(r"project\(scatterblast VERSION (\S+)", cmake_text)[0])


def format_metadata() -> bytes:
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {read_version()}",
        f"Summary: {project['description']}",
        f"License: {project['license']}",
        f"Requires-Python: {project['requires-python']}",
    ]
    for extra, requirements in project["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {name}; extra == "{extra}"' for name in requirements]
    return "\n".join([*lines, ""]).encode()


def build_library(directory: str) -> dict[str, bytes]:
    """Returns the contents of the library and of its executable, by their paths in the wheel."""
    if not Path(directory, "CMakeCache.txt").exists():
        options = ["-DBUILD_TESTING=OFF", "-DSCATTERBLAST_MPI=OFF"]
        subprocess.run(["cmake", "-S", ".", "-B", directory, *options], check=True)
    environment = {"CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0))), **os.environ}
    command = ["cmake", "--build", directory, "--target", "sb_library"]
    subprocess.run(command, env=environment, check=True)
    names = "libscatterblast.so", f"scatterblast-{read_version()}/scatterblast-child"
    return {f"scatterblast/{name}": Path(directory, name).read_bytes() for name in names}


def format_record(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """The setting `build-dir` names a CMake build directory to reuse."""
    with tempfile.TemporaryDirectory() as directory:
        binaries = build_library((config_settings or {}).get("build-dir", directory))
    stem = f"scatterblast-{read_version()}"
    tag = "py3-none-" + sysconfig.get_platform().replace("-", "_")
    wheel = f"Wheel-Version: 1.0\nGenerator: scatterblast\nRoot-Is-Purelib: false\nTag: {tag}\n"
    sources = sorted(path for path in Path("python/scatterblast").iterdir() if path.is_file())
    files = {f"scatterblast/{path.name}": path.read_bytes() for path in sources} | {
        **binaries,
        f"{stem}.dist-info/LICENSE": Path("LICENSE").read_bytes(),
        f"{stem}.dist-info/METADATA": format_metadata(),
        f"{stem}.dist-info/WHEEL": wheel.encode(),
    }
    record_name = f"{stem}.dist-info/RECORD"
    records = "".join(format_record(name, content) for name, content in files.items())
    files[record_name] = f"{records}{record_name},,\n".encode()
    with zipfile.ZipFile(Path(wheel_directory, f"{stem}-{tag}.whl"), "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if name in binaries else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return f"{stem}-{tag}.whl"


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    stem = f"scatterblast-{read_version()}"
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
        for name in SOURCES:
            archive.add(name, f"{stem}/{name}")
        metadata, entry = format_metadata(), tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return f"{stem}.tar.gz"
