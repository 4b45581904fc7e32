"""A relocated installation works: the command, its links, the man pages and the library."""

import os
import re
import shutil

import samples
from harness import BUILD, DATA, ROOT, ProgramTest


class Installed(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.run_command("cmake", "--install", BUILD, "--prefix", self.directory / "staged")
        self.prefix = (self.directory / "staged").rename(self.directory / "moved")

    def test_blast_names_are_installed_outside_bin(self) -> None:
        self.assertEqual(os.listdir(self.prefix / "bin"), ["scatterblast"])
        version = self.run_command(self.prefix / "lib/scatterblast/blast-names/blastp", "-version")
        self.assertRegex(version.stdout.decode(), r"^blastp: 2\.17\.0\+\n.*scatterblast \d")

    def test_conda_recipe_has_the_version_of_the_build(self) -> None:
        (version,) = re.findall(
            r"version: ([\d.]+)", (ROOT / "packaging/conda/recipe.yaml").read_text()
        )
        self.assertIn(f"scatterblast {version}", self.run_scatterblast("-version").stdout.decode())

    def test_man_pages_render_without_warnings(self) -> None:
        pages = sorted((self.prefix / "share/man/man1").iterdir())
        self.assertIn("scatterblast-makeblastdb.1", [page.name for page in pages])
        for page in pages:
            rendered = self.run_command("groff", "-man", "-ww", "-Tascii", "-P-cbou", page)
            self.assertEqual(rendered.stderr, b"", page)
            if page.name == "scatterblast-blastx.1":
                self.assertRegex(rendered.stdout.decode(), r"-query_gencode N\s+Genetic code used")

    def test_completion(self) -> None:
        script = """source "$1"; shift; COMP_WORDS=(scatterblast "$@"); COMP_CWORD=$#
                    _scatterblast; echo "${COMPREPLY[*]}" """
        completion = self.prefix / "share/bash-completion/completions/scatterblast"
        for typed, expected in (
            (["make"], "makeblastdb makeprofiledb"),
            (["blastx", "-db", "d", "-query_"], "-query_loc -query_gencode"),
            (["blastp", "-task", "blastp-"], "blastp-short blastp-fast"),
            (["blastx", "-strand", "m"], "minus"),
            (["blastp", "-query", ""], ""),
        ):
            result = self.run_command("bash", "-c", script, "bash", completion, *typed)
            self.assertEqual(result.stdout.decode().strip(), expected)

    def test_library_exports_only_its_header(self) -> None:
        header = (self.prefix / "include/scatterblast.h").read_text()
        library = next(self.prefix.rglob("libscatterblast.so.0"))
        symbols = self.run_command("nm", "-D", "--defined-only", "-j", library).stdout.decode()
        self.assertCountEqual(symbols.split(), re.findall(r"(scatterblast_\w+)\(", header))

    def test_library_needs_only_libc_and_its_executable(self) -> None:
        library = next(self.prefix.rglob("libscatterblast.so.0"))
        headers = self.run_command("objdump", "-p", library).stdout
        self.assertEqual(re.findall(rb"NEEDED +(lib\S+)", headers), [b"libc.so.6"])
        executable = next(self.prefix.rglob("scatterblast-child"))
        self.assertIn(b"only by libscatterblast", self.run_command(executable, status=1).stderr)
        executable.unlink()
        environment = {"LD_PRELOAD": str(library)}
        example = BUILD / "library/client/best_hit", DATA / "swissprot.faa", "MK"
        result = self.run_command(*example, status=3, env=environment)
        self.assertIn(f"{executable}: No such file", result.stderr.decode())

    def test_cmake_package_builds_the_example(self) -> None:
        project = f"""cmake_minimum_required(VERSION 4.4)
            project(example C)
            find_package(scatterblast 0.2 REQUIRED)
            add_executable(best_hit {self.prefix}/share/doc/scatterblast/best_hit.c)
            target_link_libraries(best_hit scatterblast::scatterblast)"""
        self.write_file("CMakeLists.txt", project)
        self.run_command("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.run_command("cmake", "--build", "build")
        protein = samples.read_sequences("swissprot.faa")[0]
        result = self.run_command("build/best_hit", DATA / "swissprot.faa", protein)
        self.assertIn(protein, result.stdout.decode())

    def test_python_package_is_installed_by_cmake_and_by_pip(self) -> None:
        wheel = ["pip", "wheel", "--no-index", f"--config-settings=build-dir={BUILD}", ROOT]
        self.run_command("/usr/bin/python3", "-B", "-m", *wheel)
        for name in ("cmake", "pip"):
            self.run_command("/usr/bin/python3", "-m", "venv", "--without-pip", name)
        path = {"PATH": f"{self.directory}/cmake/bin:{os.environ['PATH']}"}
        self.run_command(
            "cmake", "--install", BUILD, "--prefix", self.directory / "cmake", env=path
        )
        install = ["pip", "--python", "pip/bin/python", "install", *self.directory.glob("*.whl")]
        self.run_command("/usr/bin/python3", "-m", *install)
        script = """if True:
            import sys, scatterblast as s
            print(s.__version__, next(s.Searcher("blastp", db=sys.argv[1]).search(sys.argv[1]))[2])
        """
        for name in ("cmake", "pip"):
            result = self.run_command(f"{name}/bin/python", "-c", script, DATA / "proteins.faa")
            self.assertRegex(result.stdout, rb"^\d+\.\d+\.\d+ 100\.0\n")

    def test_the_example_builds_and_agrees_with_the_command(self) -> None:
        shutil.copy(self.prefix / "share/doc/scatterblast/best_hit.c", self.directory)
        environment = {"PKG_CONFIG_PATH": str(next(self.prefix.rglob("pkgconfig")))}
        flags = self.run_command(
            "pkg-config", "--cflags", "--libs", "scatterblast", env=environment
        ).stdout
        self.run_command(
            "cc", "-Wall", "-Werror", "best_hit.c", *flags.decode().split(), "-o", "best_hit"
        )

        proteins = [letters for _, letters in samples.read_records("proteins.faa")]
        tokens = (
            self.run_command("./best_hit", DATA / "swissprot.faa", *proteins)
            .stdout.decode()
            .split()
        )
        search = ["blastp", "-query", DATA / "proteins.faa", "-db", DATA / "swissprot.faa"]
        search += ["-max_target_seqs", 1, "-max_hsps", 1, "-outfmt", "6 saccver qseq sseq"]
        rows = [row.split() for row in self.run_scatterblast(*search).stdout.decode().splitlines()]
        self.assertGreater(len(rows), 20)
        hits = [
            [tokens[i + 2].rstrip(","), *tokens[i + 7 : i + 9]] for i in range(0, len(tokens), 9)
        ]
        self.assertEqual(hits, rows)

        rejected = self.run_command("./best_hit", DATA / "swissprot.faa", "MK1", status=1)
        self.assertIn(b"byte 3 is not a protein letter", rejected.stderr)
        self.run_command("./best_hit", "missing", "MK", status=2)
