"""Simulated hosts: network namespaces on one machine, joined by an isolated bridge.

Each has its own hostname and /dev/shm. They are deleted when the `with` block or the process ends.
"""

import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

UNSHARE = ["unshare", "--net", "--mount"]

BRIDGE = """
set -e
mount -t tmpfs none /run
ip link add br0 type bridge
ip link set br0 up
"""

HOST = """
ip netns add h{n}
ip link add v{n} type veth peer name eth0 netns h{n}
ip link set v{n} master br0 up
ip -n h{n} addr add {ip}/24 dev eth0
ip -n h{n} link set eth0 up
ip -n h{n} link set lo up
"""

# Replaces ssh, and likewise forwards no environment. "ip netns exec" also gives each call its own
# mount namespace.
AGENT = """#!/bin/sh
n=${{1##*.}}; shift
exec ip netns exec h$n unshare --uts sh -c '
  hostname h$0; mount -t tmpfs none /dev/shm; . {directory}/host$0.sh
  exec env -i PATH="$PATH" ASAN_OPTIONS="$ASAN_OPTIONS" sh -c "$*"' $n "$@"
"""


def are_namespaces_available() -> bool:
    try:
        probe = subprocess.run([*UNSHARE, "sh", "-c", BRIDGE], capture_output=True, check=False)
    except FileNotFoundError:
        return False
    return probe.returncode == 0


def get_address(host: int) -> str:
    return f"10.77.0.{host}"


class Hosts:
    """Hosts 1 to `count`. `rates` maps a host to its egress limit for tc, such as "100mbit"."""

    def __init__(self, directory: Path, count: int, rates: Mapping[int, str] | None = None) -> None:
        self.directory = directory
        self.agent = directory / "agent.sh"
        self.agent.write_text(AGENT.format(directory=directory))
        self.agent.chmod(0o755)
        self.script = BRIDGE
        for host in range(1, count + 1):
            self.set_setup_script(host, "")
            self.script += HOST.format(n=host, ip=get_address(host))
        for host, rate in (rates or {}).items():
            limit = f"tbf rate {rate} burst 32kb latency 400ms"
            self.script += f"tc -n h{host} qdisc add dev eth0 root {limit}\n"

    def __enter__(self) -> "Hosts":
        self.namespace_process = subprocess.Popen(
            [*UNSHARE, "sh", "-c", self.script + "echo ready; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.namespace_process.stdout
        if self.namespace_process.stdout.readline() != b"ready\n":
            raise RuntimeError("cannot create the network namespaces")
        return self

    def __exit__(self, *_: object) -> None:
        self.namespace_process.communicate()

    def set_setup_script(self, host: int, script: str) -> None:
        """Sets the shell `script`, such as mounts, that runs before each command on `host`."""
        (self.directory / f"host{host}.sh").write_text(script)

    def build_bridge_command(self, *arguments: object) -> list[str]:
        """Returns a command for the bridge's namespace, whose mounts all hosts inherit."""
        return [
            "nsenter",
            f"--target={self.namespace_process.pid}",
            "--net",
            "--mount",
            *map(str, arguments),
        ]

    def build_host_command(self, host: int, *arguments: object) -> list[str]:
        line = f"cd {shlex.quote(str(self.directory))}; exec {shlex.join(map(str, arguments))}"
        return self.build_bridge_command(self.agent, get_address(host), line)

    def build_mpirun_command(self, slots: Sequence[int], *arguments: object) -> list[str]:
        """Returns a command that runs on host 1 and starts slots[i] ranks on host i + 1."""
        host_list = ",".join(f"{get_address(i + 1)}:{n}" for i, n in enumerate(slots))
        settings = {
            "plm_rsh_agent": self.agent,
            "plm_rsh_no_tree_spawn": 1,
            "pml": "ob1",
            "btl": "self,vader,tcp",
            "mpi_yield_when_idle": 1,  # the hosts oversubscribe the same cores
            "odls_base_sigkill_timeout": 0,
        }
        options = [argument for pair in settings.items() for argument in ("--mca", *pair)]
        launcher = ["mpirun", "--allow-run-as-root", "--bind-to", "none", *options]
        return self.build_host_command(1, *launcher, "-H", host_list, "-np", sum(slots), *arguments)
