"""Usage: check_includes.py TARGET:DIRECTORY:DEPENDENCY,... ...

Checks the #include lines below the working directory against the sb_add_layer() declarations,
which CMake passes as arguments: a file may include only its own layer and that layer's transitive
dependencies, and headers must not include each other in a cycle.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE_PATTERN = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def parse_layers(declarations: list[str]) -> dict[Path, set[Path]]:
    """Maps each layer's directory to the directories that it may include, itself among them."""
    directories: dict[str, Path] = {}
    dependencies: dict[str, list[str]] = {}
    for declaration in declarations:
        target, directory, names = declaration.split(":")
        directories[target] = Path(directory)
        dependencies[target] = names.split(",") if names else []
    layers: dict[Path, set[Path]] = {}
    for target in graphlib.TopologicalSorter(dependencies).static_order():
        inherited = (layers[directories[name]] for name in dependencies[target])
        layers[directories[target]] = {directories[target]}.union(*inherited)
    return layers


def find_layer(path: Path, layers: dict[Path, set[Path]]) -> Path | None:
    return next((directory for directory in path.parents if directory in layers), None)


def read_includes(source: Path) -> Iterator[tuple[int, Path]]:
    """Yields the line number and the path of each project file that `source` includes."""
    for line_number, line in enumerate(source.read_text().splitlines(), 1):
        if match := INCLUDE_PATTERN.match(line):
            for candidate in source.parent / match[1], Path(match[1]):
                if candidate.is_file():
                    yield line_number, candidate.resolve().relative_to(Path.cwd())
                    break


def find_violations(layers: dict[Path, set[Path]]) -> Iterator[str]:
    roots = {Path(directory.parts[0]) for directory in layers}
    include_graph: dict[Path, list[Path]] = {}
    for source in sorted(path for root in roots for path in root.rglob("*.[ch]")):
        layer = find_layer(source, layers)
        if layer is None:
            yield f"{source}: no sb_add_layer() call declares this directory"
            continue
        for line_number, header in read_includes(source):
            include_graph.setdefault(source, []).append(header)
            if find_layer(header, layers) not in layers[layer]:
                yield f"{source}:{line_number}: {layer}/CMakeLists.txt does not permit {header}"
    try:
        graphlib.TopologicalSorter(include_graph).prepare()
    except graphlib.CycleError as error:
        yield "include cycle: " + " -> ".join(map(str, reversed(error.args[1])))


if __name__ == "__main__":
    sys.exit("\n".join(find_violations(parse_layers(sys.argv[1:]))) or 0)
