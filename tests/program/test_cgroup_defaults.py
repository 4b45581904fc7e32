"""The default -max_memory and -num_threads follow mock cgroup files in a mount namespace."""

import os
import subprocess
from unittest import mock

from cluster import SEARCH, ClusterTest
from harness import EXECUTABLE

NAMESPACE = "unshare", "--map-root-user", "--mount"
MOUNT = 'mount --bind mock /sys/fs/cgroup && mount --bind cgroup /proc/$$/cgroup && exec "$@"'


class CgroupDefaults(ClusterTest):
    def get_plan(self, *options: object, **variables: str) -> tuple[int, int]:
        command = *NAMESPACE, "sh", "-c", MOUNT, "sh", EXECUTABLE, *SEARCH, "-dry_run", *options
        lines = self.run_command(*command, env=variables).stdout.decode().splitlines()
        plan = {line.split()[0]: line.split()[-1] for line in lines}
        return int(plan["threads"]), int(plan["max_memory_bytes"])

    @mock.patch.dict(os.environ)
    def test_ancestor_limits_set_the_defaults(self) -> None:
        if subprocess.run([*NAMESPACE, "true"], capture_output=True, check=False).returncode:
            self.skipTest("mount namespaces are not available")
        os.environ.pop("OMP_NUM_THREADS", None)
        (self.directory / "mock/job/step").mkdir(parents=True)
        self.write_file("cgroup", "0::/job/step\n")
        self.write_file("mock/job/memory.high", "300000000\n")
        self.write_file("mock/job/cpu.max", "50000 100000\n")
        self.assertEqual(self.get_plan(), (1, 240000000))
        self.assertEqual(self.get_plan("-num_threads", 3)[0], 3)
        self.assertEqual(self.get_plan(OMP_NUM_THREADS="3")[0], 3)
