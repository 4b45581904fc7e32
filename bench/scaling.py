#!/usr/bin/env python3
"""Simulates the MPI code under SimGrid's SMPI: the paper's Figures 4 and 5, and nr on 32,768 cores.

bench/simulation documents what is real and what is mocked. The model is first calibrated into
DIRECTORY/calibration-JOB.txt, by the CPU time of real searches. After a change to the search,
delete those files and DIRECTORY/scaling.json. Requires libsimgrid-dev, libjemalloc2, about 8 GB of
memory and 2 GB of disk.
"""

import functools
import itertools
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import harness
import plot
from support import fasta

BUILD = harness.EXECUTABLE.parent
SIMULATED = BUILD / "bench/simulated"
MOCK_SOURCES = ["costs.c", "mock_search.c", "simulated_process.c"]
RANKS = [16, 64, 256, 512, 1024, 2048]
AUTOMATIC = 0
BLOCK_KIB = 2048  # of a broadcast; the real 256 would be too many messages
PHASES = ["start", "load", "wait", "prepare", "score", "merge", "align", "format", "write"]
SERIAL_FRACTION = 0.01  # of a rank's search, for Amdahl's law


@dataclass(frozen=True)
class Cluster:
    thread_count: int  # of a rank, which has a host to itself
    reader_rate: float  # bytes per second
    storage_rate: float  # of all readers together

    @property
    def thread_speedup(self) -> float:
        return 1 / (SERIAL_FRACTION + (1 - SERIAL_FRACTION) / self.thread_count)


@dataclass(frozen=True)
class Job:
    title: str
    command: str
    queries: str
    query_count: int  # the file is repeated to reach it
    size: Sequence[float]  # of the database: sequences, letters, bytes, longest sequence
    calibrated_fragments: Sequence[int]
    cluster: Cluster
    ranks: Mapping[int, Sequence[int]]  # for each number of fragments
    scale: int = 1  # see sb_simulation_model


FILE_SERVER = Cluster(1, 250e6, 1.25e9)
PARALLEL_STORAGE = Cluster(16, 1e9, 100e9)
PAPER_LAYOUTS = {AUTOMATIC: RANKS, 15: RANKS, 63: RANKS[1:], 511: RANKS[3:]}
NR = (8e8, 300e9, 480e9, 1e5)
JOBS = {
    "blastx": Job(
        "blastx of 1,168 ESTs", "blastx", "est1168.fna", 1168,
        (2.5e6, 850e6, 1.2e9, 37e3), (511, 63, 15, 1), FILE_SERVER, PAPER_LAYOUTS,
    ),
    "blastn": Job(
        "blastn of 441 genes", "blastn -task blastn", "genes441.fna", 441,
        (3.4e6, 15e9, 4.3e9, 1e6), (511, 63, 12), FILE_SERVER, PAPER_LAYOUTS,
    ),
    "nr": Job(
        "blastx of 200,000 ESTs against nr", "blastx", "est28014.fna", 200_000,
        NR, (16384, 1), PARALLEL_STORAGE, {AUTOMATIC: [16, 2048]}, scale=16,
    ),
    "nr-top25": Job(
        "blastx against nr, 25 subjects", "blastx -max_target_seqs 25", "est28014.fna", 200_000,
        NR, (16384, 1), PARALLEL_STORAGE, {AUTOMATIC: [16, 2048]}, scale=16,
    ),
}  # fmt: skip

PLATFORM = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="n" suffix="" radical="0-{last_rank}" speed="{speed}Gf"
           bw="{bandwidth}Gbps" lat="10us" sharing_policy="SPLITDUPLEX"/>
</platform>
"""
LINK_GBITS = 10

SETTINGS = {
    "smpi/host-speed": "1Gf",  # code between MPI calls is charged its measured time
    "smpi/cpu-threshold": 5e-5,
    "smpi/privatization": "no",
    "smpi/allreduce": "redbcast",
    "smpi/barrier": "ompi_tree",
    "smpi/bcast": "binomial_tree",
    "smpi/gather": "ompi_binomial",
    "smpi/reduce": "binomial",
    "smpi/test": 0,
    "smpi/wtime": 0,
    "network/crosstraffic": 0,
    "contexts/stack-size": 512,
}


def compile_for_smpi(*arguments: object, link: bool) -> None:
    """Runs $CC with smpicc's flags: smpicc hard-codes a compiler, which may predate C23."""
    query = ["smpicc", "-show", *([] if link else ["-c"])]
    smpi_flags = subprocess.check_output(query, text=True).split()[1:]
    flags = ["-std=gnu23", "-O2", "-w", f"-I{harness.ROOT}", "-D_GNU_SOURCE", '-DSB_VERSION=""']
    harness.run_command(os.environ.get("CC", "cc"), *flags, *arguments, *smpi_flags)


@functools.cache
def build_simulation() -> None:
    """Compiles mpi/ against SMPI, and links it with the engine and the mocks."""
    root = harness.ROOT
    harness.run_command("cmake", "--build", BUILD, "--target", "sb_engine")
    mocks = [root / "bench/simulation" / name for name in MOCK_SOURCES]
    names = re.findall(r"^SB_MOCK\((\w+)\)", "".join(map(Path.read_text, mocks)), re.MULTILINE)
    # SimGrid simulates the transfer time of the broadcast's blocks, but need not copy them.
    definitions = ["-Dsb_alloc=sb_alloc_uncopied", f"-DSB_BROADCAST_BLOCK_KIB={BLOCK_KIB}"]
    broadcast = BUILD / "bench/tree_broadcast.o"
    compile_for_smpi(*definitions, root / "mpi/tree_broadcast.c", "-o", broadcast, link=False)
    excluded = "main", "launcher", "tree_broadcast"
    sources = [path for path in root.glob("mpi/*.c") if path.stem not in excluded]
    archives = [BUILD / "engine/libsb_engine.a", BUILD / "kernels/libsb_kernels.a"]
    inputs = [*sources, *mocks, broadcast, *archives, "-lz", "-lsqlite3", "-lsodium", "-lgomp"]
    wraps = [f"-Wl,--wrap=sb_{name}" for name in names]
    compile_for_smpi("-DSMPI_NO_OVERRIDE_MALLOC", *inputs, *wraps, "-o", SIMULATED, link=True)


def build_search(job: Job, queries: str, database: str) -> list[str]:
    return [*job.command.split(), "-query", queries, "-db", database, "-outfmt", "6"]


def calibrate(name: str) -> Path:
    path, job = Path(f"calibration-{name}.txt"), JOBS[name]
    if not path.exists():
        harness.run_command("cmake", "--build", BUILD, "--target", "calibrate")
        is_protein = job.command.startswith("blastx")
        database = (
            harness.build_sprot_database(1) if is_protein else harness.build_genome_database()
        )
        sizes = map(str, [*job.size, job.cluster.thread_count, *job.calibrated_fragments])
        command = [str(BUILD / "bench/calibrate"), *sizes, "--"]
        path.write_bytes(
            subprocess.check_output(command + build_search(job, job.queries, database))
        )
    return path


def print_calibration(name: str) -> None:
    """Also prints the constants of sb_search_costs: the planner's, and a fit to the table."""
    seconds: dict[float, dict[float, float]] = {}
    for key, *fields in map(str.split, calibrate(name).read_text().splitlines()):
        if key == "planner":
            planned = fields
        elif key == "block":
            row = seconds[float(fields[0])] = {}
        elif key == "batch":
            row[float(fields[0])] = float(fields[2]) + float(fields[3])
    batches, small, large = sorted(row), min(seconds), max(seconds)
    header = [f"{name}: seconds to score; M letters:", *(f"{size / 1e6:,.1f}" for size in seconds)]
    cells = [[f"{b:,.0f} bases", *(f"{s[b]:.3g}" for s in seconds.values())] for b in batches]
    harness.print_table(header, cells)
    small_batch, large_batch = batches[1], batches[-1]
    slope = {
        size: (s[large_batch] - s[small_batch]) / (large_batch - small_batch)
        for size, s in seconds.items()
    }
    cell = (slope[large] - slope[small]) / (large - small)
    fit = (
        cell,
        slope[small] - cell * small,
        (seconds[large][small_batch] - slope[large] * small_batch) / large,
    )
    rows = [["planner", *planned], ["fit", *(f"{cost:.2g}" for cost in fit)]]
    harness.print_table(["", "cell", "query_letter", "subject_letter"], rows)


def simulate(name: str, ranks: int, fragments: int) -> harness.Metrics:
    """Masters are dedicated, unless the layout is the automatic one."""
    build_simulation()
    job = JOBS[name]
    cluster, scale = job.cluster, job.scale
    os.environ["SB_CALIBRATION"] = str(calibrate(name))
    model = scale, cluster.thread_speedup, cluster.reader_rate, cluster.storage_rate
    os.environ["SB_SIMULATION_MODEL"] = " ".join(map(str, model))
    Path("platform.xml").write_text(
        PLATFORM.format(last_rank=ranks - 1, speed=1 / scale, bandwidth=LINK_GBITS / scale)
    )
    records = itertools.cycle(fasta.read_fasta(Path(job.queries)))
    fasta.write_fasta(Path("job.fna"), list(itertools.islice(records, job.query_count // scale)))
    # A simulated rank sends no heartbeat while it computes or waits.
    options = ["-out", "job.tsv", "-rank_timeout", "1000000", *harness.REPORT]
    if fragments != AUTOMATIC:
        options += ["-master", "dedicated", "-fragments", str(fragments)]
    settings = [f"--cfg={setting}:{value}" for setting, value in SETTINGS.items()]
    launcher = ["smpirun", "-np", ranks, "-platform", "platform.xml", "--log=root.thres:critical"]
    command = [*launcher, *settings, SIMULATED, *build_search(job, "job.fna", "mock")]
    # All ranks share one heap, in which glibc's malloc would be charged many times its real cost.
    harness.run_command("env", "LD_PRELOAD=libjemalloc.so.2", *command, *options)
    Path("job.tsv").unlink()
    return {
        "output_gb": sum(harness.get_rank_values("formatted_bytes")) * scale / 1e9,
        "seconds": max(harness.get_rank_values("total")),
        **{name: harness.read_report()[name] for name in ("fragments", "groups")},
        **{name: sum(harness.get_rank_values(name)) / ranks for name in [*PHASES, "batches"]},
    }


def print_phases(runs: Mapping[int, harness.Metrics]) -> None:
    names = [*PHASES, "batches", "output_gb"]
    rows = [
        [ranks, f"{run['fragments']} x {run['groups']}", *(f"{run[name]:.3g}" for name in names)]
        for ranks, run in runs.items()
    ]
    harness.print_table(["Ranks", "Layout; mean seconds:", *names], rows)


def report_job(cache: harness.ResultCache, name: str) -> None:
    job, title = JOBS[name], f"{JOBS[name].title}, simulated"
    base_seconds = cache.get(simulate, name, RANKS[0], AUTOMATIC)["seconds"]
    times, rows = {}, []
    for fragments, sizes in job.ranks.items():
        label = "automatic layout" if fragments == AUTOMATIC else f"{fragments} fragments"
        runs = {ranks: cache.get(simulate, name, ranks, fragments) for ranks in sizes}
        times[label] = [(ranks, run["seconds"]) for ranks, run in runs.items()]
        cells = [f"{runs[n]['seconds']:.4g}" if n in runs else "" for n in RANKS]
        efficiency = base_seconds * RANKS[0] / (runs[RANKS[-1]]["seconds"] * RANKS[-1])
        rows.append([label, *cells, f"{efficiency:.1%}"])
        if fragments == AUTOMATIC:
            print_phases(runs)
    harness.print_table([f"{title}; ranks:", *RANKS, "Efficiency"], rows)
    if len(times) > 1:
        draw_plots(name, title, times, base_seconds)


def draw_plots(
    name: str, title: str, times: Mapping[str, plot.Points], base_seconds: float
) -> None:
    speedups = {
        label: [(n, base_seconds / t) for n, t in points] for label, points in times.items()
    }
    speedups["ideal"] = [(n, n / RANKS[0]) for n in RANKS]
    plot.draw_lines(harness.PLOTS / f"scaling-{name}-time.svg", title, ("ranks", "seconds"), times)
    plot.draw_lines(
        harness.PLOTS / f"scaling-{name}-gain.svg",
        title,
        ("ranks", "speedup over 16 ranks"),
        speedups,
    )


def main() -> None:
    cache = harness.ResultCache("scaling", __doc__)
    for name in JOBS:
        print_calibration(name)
    for name in JOBS:
        report_job(cache, name)


if __name__ == "__main__":
    main()
