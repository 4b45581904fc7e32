"""Every BLAST+ option is supported or rejected by name, as docs/compatibility.md lists."""

import re
from collections import defaultdict

from harness import BUILD, ROOT, ProgramTest, get_blast_executable

NAMES = BUILD / "blast-names"
INFO_OPTIONS = {"h", "help", "version"}


class Compatibility(ProgramTest):
    def list_options(self, command: object) -> set[str]:
        usage = self.run_command(command, "-h").stdout.decode().split("DESCRIPTION")[0]
        return set(re.findall(r"[\[ ]-(\w+)", usage)) - INFO_OPTIONS

    def get_rejection_reason(self, program: str, option: str) -> str:
        message = self.run_command(NAMES / program, f"-{option}", status=1).stderr.decode()
        self.assertIn(f"-{option} is not supported: ", message, program)
        return message.split("is not supported: ")[1].strip()

    def test_documented_tables_match_the_executable(self) -> None:
        programs = sorted(link.name for link in NAMES.iterdir())
        programs_by_option: dict[tuple[str, str], list[str]] = defaultdict(list)
        for program in programs:
            supported_options = self.list_options(NAMES / program)
            for option in sorted(self.list_options(get_blast_executable(program))):
                reason = (
                    ""
                    if option in supported_options
                    else self.get_rejection_reason(program, option)
                )
                programs_by_option[reason, option].append(program)

        searches = [
            program for program in programs if re.fullmatch(r"(t|psi)?blast[npx]?", program)
        ]
        rows: dict[tuple[str, str], list[str]] = defaultdict(list)
        for (reason, option), option_programs in sorted(programs_by_option.items()):
            names = ", ".join(option_programs)
            if set(option_programs) >= set(searches):
                names = ", ".join(
                    ["every search", *(u for u in option_programs if u not in searches)]
                )
            rows[reason, names].append(f"`-{option}`")
        supported = rejected = ""
        for (reason, names), options in sorted(rows.items()):
            if reason:
                rejected += f"| {names} | {' '.join(options)} | {reason} |\n"
            else:
                supported += f"| {names} | {' '.join(options)} |\n"

        page = (ROOT / "docs/compatibility.md").read_text()
        for table in (supported, rejected):
            self.assertTrue(f"-|\n{table}\n" in page + "\n", f"missing table rows:\n{table}")

    def test_warnings_match_blast(self) -> None:
        search = [
            "-query",
            self.write_file("q.faa", ">q\nMKRISTTITTQITIAGNG\n"),
            "-subject",
            "q.faa",
        ]
        for options in (
            [],
            ["-max_target_seqs", 4],
            ["-outfmt", 6, "-num_descriptions", 9, "-line_length", 9],
            ["-outfmt", 5, "-sorthits", 1, "-sorthsps", 1],
        ):
            expected, actual = (
                sorted(self.run_command(blastp, *search, *options).stderr.splitlines())
                for blastp in ("blastp", NAMES / "blastp")
            )
            self.assertEqual(actual, expected)
