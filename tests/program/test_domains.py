"""makeprofiledb, rpsblast, rpstblastn and deltablast, against BLAST+'s and in every layout."""

import random
import re
import signal
from pathlib import Path

from cluster import MANY_BATCHES, QUERIES, read_record_texts
from harness import get_blast_executable
from profiles import DELTA_OPTIONS, ESTS, DomainTest
from reports import VERSION_SUFFIX

RPSBLAST = ("rpsblast", "-query", QUERIES, "-db", "rps")
RPSTBLASTN = ("rpstblastn", "-query", ESTS, "-db", "rps")
DELTABLAST = ("deltablast", "-query", QUERIES, "-db", "db/sp", "-rpsdb", "delta")
# BLAST+ prints the gapped K of whichever profile it aligned last.
GAPPED_STATISTICS = re.compile(r"Gapped\nLambda.*\n.*\n")


class AgainstBlast(DomainTest):
    def run_blast(self, program: object, *arguments: object) -> bytes:
        return self.run_command(get_blast_executable(str(program)), *arguments).stdout

    def assert_matches_blast(self, *arguments: object) -> None:
        expected, actual = (
            GAPPED_STATISTICS.sub("", VERSION_SUFFIX.sub("", output.decode())).split("\n")
            for output in (self.run_blast(*arguments), self.run_scatterblast(*arguments).stdout)
        )
        self.assertGreater(len(expected), 5)
        self.assertEqual(actual, expected, arguments)

    def test_makeprofiledb_writes_the_same_files(self) -> None:
        for options, extensions in (
            (("-in", "rps.list"), "rps loo aux freq psq phr"),
            (DELTA_OPTIONS, "rps loo aux freq wcounts obsr psq phr"),
        ):
            self.run_blast("makeprofiledb", *options, "-out", "expected")
            self.run_scatterblast("makeprofiledb", *options, "-out", "actual")
            for extension in extensions.split():
                expected, actual = (
                    (self.directory / f"{name}.{extension}").read_bytes()
                    for name in ("expected", "actual")
                )
                self.assertTrue(actual == expected, f"{options}: .{extension} differs")

    def test_rps_searches_meet_the_thresholds(self) -> None:
        self.run_blast("makeprofiledb", "-in", "rps.list", "-out", "rps")
        for search in RPSBLAST, RPSTBLASTN:
            for options in (), ("-seg", "yes", "-dbsize", 10_000_000):
                self.assert_meets_thresholds(*search, *options)

    def test_searches_without_composition_meet_the_thresholds(self) -> None:
        self.make_rps_database()
        self.assert_meets_thresholds(*RPSBLAST, "-comp_based_stats", 0)
        self.assert_meets_thresholds(*RPSTBLASTN, "-comp_based_stats", 0)

    def test_equal_hits_of_an_earlier_volume_come_first(self) -> None:
        self.make_rps_database("-max_smp_vol", 5)
        self.assert_meets_thresholds(*RPSTBLASTN, "-comp_based_stats", 0)

    def test_reports_of_a_scaled_database_match(self) -> None:
        self.make_delta_database()
        for program, queries in ("rpsblast", QUERIES), ("rpstblastn", ESTS):
            self.assert_matches_blast(program, "-query", queries, "-db", "delta", "-evalue", 0.01)

    def test_deltablast_reports_match(self) -> None:
        self.make_delta_database()
        self.assert_matches_blast(*DELTABLAST, "-evalue", 1e-9, "-outfmt", 7)
        self.write_file("one.faa", read_record_texts(QUERIES)[1])
        search = ("deltablast", "-query", "one.faa", *DELTABLAST[3:], "-evalue", 1e-9)
        self.assert_matches_blast(*search, "-num_iterations", 2, "-domain_inclusion_ethresh", 1e-5)

    def test_mutated_queries_meet_the_thresholds(self) -> None:
        self.make_rps_database()
        generator = random.Random(19)
        text = ""
        for number, record in enumerate(read_record_texts(QUERIES)):
            letters = "".join(
                generator.choices([letter, "", letter + "G", "X", "A", "L"], [30, 1, 1, 1, 4, 4])[0]
                for letter in "".join(record.split("\n")[1:])
            )
            text += f">q{number}\n{letters}\n>short{number}\n{letters[: number + 1]}\n"
        self.write_file("mutated.faa", text)
        self.assert_meets_thresholds("rpsblast", "-query", "mutated.faa", "-db", "rps")


class Layouts(DomainTest):
    def test_output_is_the_same_in_every_layout(self) -> None:
        self.make_rps_database("-max_smp_vol", 5)
        self.make_delta_database()
        for search in RPSBLAST, RPSTBLASTN, (*DELTABLAST, "-evalue", 1e-9):
            expected = self.run_baseline(*search, "-num_threads", 1)
            for options, ranks in (
                (("-num_threads", 3, *MANY_BATCHES), 0),
                (("-fragments", 3, "-num_threads", 1), 3),
            ):
                actual = self.run_scatterblast(*search, *options, ranks=ranks).stdout
                self.assertTrue(actual == expected, f"{search} {options}")

    def test_archives_give_the_same_rows(self) -> None:
        self.make_rps_database()
        self.make_delta_database()
        for search in RPSBLAST, RPSTBLASTN, (*DELTABLAST, "-evalue", 1e-9):
            self.run_scatterblast(*search, "-outfmt", 11, "-out", "archive")
            self.assertEqual(
                self.run_scatterblast(
                    "blast_formatter", "-archive", "archive", "-outfmt", 7
                ).stdout,
                self.run_scatterblast(*search, "-outfmt", 7).stdout,
            )

    def test_resume(self) -> None:
        self.make_rps_database()
        self.write_file("many.faa", QUERIES.read_text() * 20)
        search = ("rpsblast", "-query", "many.faa", "-db", "rps", "-num_threads", 1)
        expected = self.run_baseline(*search)
        run = self.start_scatterblast(*search, *MANY_BATCHES, "-out", "out")
        self.wait_until(lambda: self.output_path.exists() and self.output_path.stat().st_size)
        run.send_signal(signal.SIGKILL)
        run.communicate()
        self.run_scatterblast(*search, "-out", "out", "-resume")
        self.assertTrue(self.output_path.read_bytes() == expected)


class Errors(DomainTest):
    def assert_damage_is_reported(self, path: Path, *search: object) -> None:
        content = path.read_bytes()
        for damaged in b"", content[: len(content) // 2], content[:-2], b"?" * 200 + content[200:]:
            path.write_bytes(damaged)
            self.assert_rejected(re.escape(path.name), *search, status=2)
        path.unlink()
        self.assert_rejected(f"{path.name} is missing", *search, status=2)
        path.write_bytes(content)

    def test_damaged_files_are_named(self) -> None:
        self.make_delta_database()
        for extension in "rps", "loo", "aux", "freq", "wcounts", "obsr":
            self.assert_damage_is_reported(self.directory / f"delta.{extension}", *DELTABLAST)

    def test_mismatched_databases_are_rejected(self) -> None:
        self.make_rps_database()
        self.assert_rejected("sp.(rps|aux) is missing", *RPSBLAST[:-1], "db/sp", status=2)
        self.assert_rejected("rps.(wcounts|obsr) is missing", *DELTABLAST[:-1], "rps", status=2)
        self.write_file("rps.list", "rps0.smp\n")
        self.run_scatterblast("makeprofiledb", "-in", "rps.list", "-out", "other")
        (self.directory / "other.rps").replace(self.directory / "rps.rps")
        self.assert_rejected("rps.rps has 1 profiles", *RPSBLAST, status=2)

    def test_mismatched_scaling_factors_are_rejected(self) -> None:
        for name, scale in ("unscaled", 1), ("scaled", 100):
            self.run_scatterblast("makeprofiledb", *DELTA_OPTIONS, "-scale", scale, "-out", name)
        unscaled, scaled = self.directory / "unscaled.aux", self.directory / "scaled.aux"
        unscaled_text = unscaled.read_text()
        unscaled.write_text(scaled.read_text())
        scaled.write_text(unscaled_text)
        for name in "unscaled", "scaled":
            self.assert_rejected(f"{name}.aux does not match", *RPSBLAST[:-1], name, status=2)

    def test_pssm_is_rejected_as_a_list(self) -> None:
        result = self.run_scatterblast("makeprofiledb", "-in", "rps0.smp", status=1)
        self.assert_one_error(result, "-in requires a list")

    def test_output_cannot_replace_the_domain_database(self) -> None:
        self.make_delta_database()
        result = self.run_scatterblast(*DELTABLAST, "-out", "delta.obsr", status=1)
        self.assert_one_error(result, "belongs to the database")
