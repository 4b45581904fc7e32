"""A one-node Slurm. It runs only in the namespaces that tests/launchers/run creates."""

import os
import socket
import subprocess
from pathlib import Path
from unittest import mock

from cluster import ClusterTest
from harness import BUILD

# No cgroup plugin is enabled, because those move processes between the machine's cgroups.
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MpiDefault=none
MailProg=/bin/true
StateSaveLocation={directory}
SlurmdSpoolDir={directory}
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
SlurmctldLogFile={directory}/slurmctld.log
SlurmdLogFile={directory}/slurmd.log
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
"""


class SlurmTest(ClusterTest):
    def setUp(self) -> None:
        super().setUp()
        self.assertEqual([name for _, name in socket.if_nameindex()], ["lo"], "use ./run")
        directory = self.directory / "slurm"
        directory.mkdir()
        configuration = self.write_file("slurm.conf", CONFIGURATION.format(directory=directory))
        variables = {"SLURM_CONF": str(configuration), "PATH": f"{BUILD}:{os.environ['PATH']}"}
        self.enterContext(mock.patch.dict(os.environ, variables))
        for name in "slurmctld", "slurmd":
            daemon = subprocess.Popen([Path("/usr/sbin") / name, "-D"], stderr=subprocess.DEVNULL)
            self.addCleanup(daemon.wait)
            self.addCleanup(daemon.terminate)
        self.wait_until(lambda: self.run_command("sinfo", "-ho", "%t").stdout == b"idle\n")
