"""register_package.py PREFIX DIRECTORY: lets this interpreter import from PREFIX/DIRECTORY.

Writes a .pth file into the interpreter's site directory in PREFIX/lib, if it has one there, as it
does for a virtual environment, a conda environment or ~/.local.
"""

import os
import site
import sys
from pathlib import Path


def register_directory(prefix: Path, package_directory: Path) -> None:
    site_directories = [Path(d) for d in (*site.getsitepackages(), site.getusersitepackages())]
    if package_directory in site_directories:
        return
    for directory in site_directories:
        if directory.is_relative_to(prefix / "lib"):
            staged_directory = Path(os.environ.get("DESTDIR", "") + str(directory))
            staged_directory.mkdir(parents=True, exist_ok=True)
            relative_path = os.path.relpath(package_directory, directory)
            (staged_directory / "scatterblast.pth").write_text(relative_path + "\n")
            return
    print(f"-- To import scatterblast, add {package_directory} to PYTHONPATH")


if __name__ == "__main__":
    install_prefix = Path(os.path.abspath(sys.argv[1]))
    register_directory(install_prefix, install_prefix / sys.argv[2])
