"""Runs scripts/dask_shards.py on real clusters of two workers, on loopback. Usage: dask_test.py PROGRAM"""

import importlib.util
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUITE = str(ROOT / "tests/regression/suite.json")
PROGRAM = sys.argv[-1]


class DriverTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def drive(self, mishap, *arguments):
        """The program is wrapped, so that `mishap` runs whenever a worker starts shard 2 of 4."""
        wrapper = self.folder / "wrapper"
        wrapper.write_text(
            f'#!/bin/sh\ncase "$*" in *"--shard 2/4"*) echo $PPID >>holders; {mishap} ;; esac\n'
            f'exec {shlex.quote(PROGRAM)} "$@"\n'
        )
        wrapper.chmod(0o755)
        driver = [sys.executable, ROOT / "scripts/dask_shards.py", "--program", wrapper, "--shards", "4"]
        command = [*driver, "-o", "merged.json", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def holders(self):
        return (self.folder / "holders").read_text().split()

    def assert_as_unsharded(self, *arguments):
        whole = subprocess.run([PROGRAM, *arguments, "--json"], cwd=self.folder, capture_output=True).stdout
        self.assertGreater(len(whole), 100)
        self.assertEqual((self.folder / "merged.json").read_bytes(), whole)

    def test_a_worker_is_killed_while_it_holds_a_shard(self):
        # The wrapper's parent is the worker, which is waiting for it.
        sweep = ["sweep", SUITE, "--label", "a b"]
        result = self.drive("if mkdir killed; then kill -KILL $PPID; exit 1; fi", "--workers", "2", *sweep)
        self.assertEqual(result.returncode, 0, result.stderr)
        killed, successor, *_ = self.holders()
        self.assertNotEqual(killed, successor)
        self.assert_as_unsharded(*sweep)

    def test_a_named_scheduler(self):
        sys.path.append(str(ROOT / "scripts"))
        from dask_shards import local_cluster

        with local_cluster(2, str(self.folder)) as cluster:
            self.assertRegex(cluster.scheduler_address, r"^tcp://127\.0\.0\.1:")
            scheduler = ["--scheduler", cluster.scheduler_address]
            fuzz = ["fuzz", "-s", "best-fit", "-s", "tlsf:defects=true", "--runs", "200"]

            with self.subTest("a shard that is lost every time ends the run"):
                result = self.drive("kill -KILL $$", *scheduler, "--retries", "1", *fuzz)
                self.assertEqual(result.returncode, 3, result.stderr)
                self.assertIn("giving up on shard 2/4 after try 2: it ended with signal 9", result.stderr)
                self.assertFalse((self.folder / "merged.json").exists())

            with self.subTest("bad input is not tried again"):
                result = self.drive(":", *scheduler, "sweep", "absent.json")
                self.assertEqual(result.returncode, 2, result.stderr)
                self.assertEqual(result.stderr.count("absent.json: cannot open it"), 1)

            with self.subTest("a shard that is lost once is tried again, and a finding is the exit status"):
                result = self.drive("if mkdir lost; then kill -KILL $$; fi", *scheduler, *fuzz)
                self.assertEqual(result.returncode, 1, result.stderr)
                self.assertIn("trying shard 2/4 again", result.stderr)
                self.assert_as_unsharded(*fuzz)


if __name__ == "__main__":
    if importlib.util.find_spec("distributed") is None:
        print(f"skipped, because {sys.executable} lacks Dask's distributed")
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
