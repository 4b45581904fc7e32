"""The first cases of `make differential`, and regression seeds."""

import os
import re
import sys

from harness import ROOT, ProgramTest

RUN = sys.executable, ROOT / "tests/differential/run", "--jobs", 1


class Differential(ProgramTest):
    def run_cases(self, first_seed: int, case_count: int) -> bytes:
        return self.run_command(*RUN, "--first", first_seed, "--cases", case_count).stdout

    def test_first_cases_meet_the_thresholds(self) -> None:
        summary = self.run_cases(0, 105)
        self.assertEqual(summary.count(b"thresholds violated: none"), 5)
        row_counts = re.findall(rb"same_row \d+/(\d+)", summary)
        self.assertEqual(len(row_counts), 5)
        self.assertGreater(min(map(int, row_counts)), 50)
        self.assertNotRegex(summary, rb"BLAST\+ failed|both rejected")

    def test_fails_when_no_case_is_compared(self) -> None:
        (self.directory / "bin").mkdir()
        for program in "blastn", "blastp", "blastx", "tblastn", "tblastx":
            self.write_file(f"bin/{program}", "#!/bin/sh\nexit 3\n").chmod(0o755)
        environment = {"PATH": f"{self.directory}/bin:{os.environ['PATH']}"}
        result = self.run_command(*RUN, "--cases", 7, status=1, env=environment)
        self.assertEqual(result.stdout.count(b"nothing was compared"), 5)

    def test_ungapped_searches_match_blast(self) -> None:
        for seed, description in {
            6: "tblastx, rearranged subjects, -window_size 80",
            55: "tblastx, -qcov_hsp_perc with SEG parameters",
            69: "tblastx, lowercase and SEG masks",
            104: "tblastx, different genetic codes for query and subject",
            174: "tblastx, -word_size 2 on a masked minus strand",
            207: "blastp -ungapped, ambiguous residues",
            230: "tblastx, -max_hsps with lowercase masks",
        }.items():
            with self.subTest(description, seed=seed):
                self.assertIn(b"identical output", self.run_cases(seed, 1))

    def test_hsp_containment_across_frames_matches_blast(self) -> None:
        for seed in 374, 496, 517, 1093, 1198, 1564, 2026:
            with self.subTest(seed=seed):
                self.assertRegex(self.run_cases(seed, 1), rb"same_row (\d+)/\1,.* surplus 0/")
