#!/usr/bin/env python3
"""The paper's Table I and Figures 2 and 3: read time and total time for each source of a database.

Each group runs on a simulated host (a network namespace), and so do four storage hosts, which
export the database through sshfs and through `scatterblast serve`. All links have the same rate.
Requires root, iproute2, sshfs, openssh-sftp-server and socat.
"""

import filecmp
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import harness
import plot
from support import fasta, hosts

GROUPS = [2, 4, 8, 16]
FRAGMENTS = 2
RATE = "160mbit"
STORAGE_HOSTS = range(max(GROUPS) + 1, max(GROUPS) + 5)
FILE_PORT, SERVER_PORT = 7000, 7457

# Storage hosts, whether they are servers, and -db_load.
STRATEGIES = {
    "One disk, all read": (1, False, "all"),
    "One disk, broadcast": (1, False, "broadcast"),
    "Four mirrors, all read": (4, False, "all"),
    "Four mirrors, broadcast": (4, False, "broadcast"),
    "One server, all read": (1, True, "all"),
    "Four servers, all read": (4, True, "all"),
    "One server, broadcast": (1, True, "broadcast"),
}


@contextmanager
def start_storage_hosts(database: str) -> Iterator[hosts.Hosts]:
    Path("token").write_text("known only inside the namespaces\n")
    count = STORAGE_HOSTS[-1]
    with hosts.Hosts(Path.cwd(), count, dict.fromkeys(range(1, count + 1), RATE)) as network:
        services = []
        try:
            for store in STORAGE_HOSTS:
                address = hosts.get_address(store)
                files = f"TCP-LISTEN:{FILE_PORT},bind={address},fork,reuseaddr,nodelay"
                export = ["socat", files, "EXEC:/usr/lib/openssh/sftp-server -R"]
                serve = [harness.EXECUTABLE, "serve", "-db", database, "-token_file", "token"]
                serve += ["-listen", f"{address}:{SERVER_PORT}"]
                for command in (
                    network.build_host_command(store, *export),
                    network.build_host_command(store, *serve),
                ):
                    services.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            time.sleep(1)
            yield network
        finally:
            for service in services:
                service.terminate()
                service.wait()


@contextmanager
def mount_mirrors(network: hosts.Hosts, groups: int, stores: range) -> Iterator[None]:
    """Mounts each store at mirrors/N separately on each host, so that every cache is cold."""
    Path("mirrors").mkdir(exist_ok=True)
    points = []
    try:
        for host in range(1, groups + 1):
            network.set_setup_script(
                host, f"mount --rbind {network.directory}/mounts/{host} {network.directory}/mirrors"
            )
            for store in stores:
                point = network.directory / f"mounts/{host}/{store}"
                point.mkdir(parents=True, exist_ok=True)
                export = f"{hosts.get_address(store)}:{network.directory}"
                sshfs = ["sshfs", "-o", f"ro,kernel_cache,directport={FILE_PORT}", export, point]
                harness.run_command(
                    *network.build_bridge_command("nsenter", f"--net=/run/netns/h{host}", *sshfs)
                )
                points.append(point)
        yield
    finally:
        for host in range(1, groups + 1):
            network.set_setup_script(host, "")
        if points:
            harness.run_command(*network.build_bridge_command("umount", *points))


def count_storage_bytes(network: hosts.Hosts) -> int:
    table = subprocess.check_output(network.build_bridge_command("cat", "/proc/net/dev"), text=True)
    rows = [line.replace(":", " ").split() for line in table.splitlines()]
    return sum(int(row[1]) for row in rows if row[0] in [f"v{store}" for store in STORAGE_HOSTS])


def main() -> None:
    cache = harness.ResultCache("loading", __doc__)
    database = harness.build_sprot_database(18)
    fasta.write_fasta(Path("est16.fna"), list(fasta.read_fasta(Path("est100.fna")))[:16])
    search = [harness.EXECUTABLE, "blastx", "-query", "est16.fna", "-db", database, "-outfmt", 6]
    search += ["-evalue", 1e-3, "-dbsize", 850_000_000, *harness.REPORT]
    harness.run_command(*search, "-out", "expected.tsv")

    def measure(strategy: str, groups: int) -> harness.Metrics:
        count, served, load = STRATEGIES[strategy]
        stores = STORAGE_HOSTS[:count]
        servers = ",".join(f"{hosts.get_address(store)}:{SERVER_PORT}" for store in stores)
        source = ["-db_mirrors", ",".join(f"mirrors/{store}" for store in stores)]
        if served:
            source = ["-db_servers", servers, "-token_file", "token"]
        options = [*source, "-db_load", load, "-groups", groups, "-out", "out.tsv"]
        with mount_mirrors(network, 0 if served else groups, stores):
            before = count_storage_bytes(network)
            harness.run_command(
                *network.build_mpirun_command([FRAGMENTS] * groups, *search, *options)
            )
            megabytes = (count_storage_bytes(network) - before) / 1e6
        if not filecmp.cmp("out.tsv", "expected.tsv", shallow=False):
            raise SystemExit(f"{strategy} changed the output")
        read = max(
            a + b for a, b in zip(harness.get_rank_values("start"), harness.get_rank_values("load"))
        )
        return {
            "read": read,
            "total": max(harness.get_rank_values("total")),
            "megabytes": megabytes,
        }

    with start_storage_hosts(database) as network:
        results = {name: [cache.get(measure, name, n) for n in GROUPS] for name in STRATEGIES}
    for metric, title, unit in [
        ("read", "Time to read the database", "seconds"),
        ("total", "Total time", "seconds"),
        ("megabytes", "Bytes sent by the storage hosts", "MB"),
    ]:
        curves = {
            name: list(zip(GROUPS, [f[metric] for f in row])) for name, row in results.items()
        }
        plot.draw_lines(harness.PLOTS / f"loading-{metric}.svg", title, ("groups", unit), curves)
        rows = [[name, *(f"{y:.3g}" for _, y in points)] for name, points in curves.items()]
        harness.print_table([f"{title}, {unit}; groups:", *GROUPS], rows)


if __name__ == "__main__":
    main()
