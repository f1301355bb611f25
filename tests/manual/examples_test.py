"""Runs the manual's examples in a scratch folder, and compares what they print with what is shown.

In the README and the walk, every line of an `sh` block is run, and a `text` block shows the output of the first command
of the block before it. On any page, a block that starts with `$ ` is a command and its output. A line `...` stands for
any lines. A command must exit 0, unless it is in FINDINGS.
"""

import ast
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from manual import PAGES, PROGRAM, README, ROOT, blocks_of, without_comment

BUILD = PROGRAM.parent
STAND_IN = BUILD / "stand_ins/cuda"
GPU_PROGRAM = BUILD / "recorded/cuda_script"

# These must exit 1.
FINDINGS = {
    "scripts/allocsim replay snapshot.pickle --html memory.html",
    "scripts/allocsim replay traces/samples/h200_train_oom.pickle.zst",
    "scripts/allocsim replay traces/samples/h200_train.pickle.zst --capacity 1280MiB",
    "allocsim replay traces/samples/two_queues.jsonl -s lds --backend host --touch --reuse immediate",
    "allocsim fuzz -s tlsf:defects=true -o hazard.jsonl",
    "allocsim replay traces/samples/tf_attention_oom.log",
    "allocsim replay traces/samples/tf_attention_oom.xplane.pb.zst traces/samples/tf_attention_oom.log",
}
# The only programs that an example may run.
RUNNABLE = ("scripts/allocsim ", "allocsim ", "cc ", "echo ", "export PYTORCH_CUDA_ALLOC_CONF=")
# It is what runs this test.
TEST_SUITE = "scripts/test"
# These need PyTorch, and tests/python/installed.py runs them.
OF_THE_PACKAGE = re.compile(r"pip install|allocsim dry-run|import allocsim")


def matches(shown, printed):
    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + r"\n" for line in shown)
    return re.fullmatch(pattern, printed) is not None


def reason_to_pass_over(command):
    """Empty if this build can run the command."""
    if re.search(r" record |--backend cuda", command) and not GPU_PROGRAM.exists():
        return "the stand-in for CUDA is not built"
    if "--backend host" in command and not (BUILD / "liballocsim_record_hip.so").exists():
        return "this build has no real heaps"
    if re.search(r"^cc |libmine", command) and not shutil.which("cc"):
        return "there is no cc"
    return ""


class ExamplesTest(unittest.TestCase):
    def setUp(self):
        """The folder looks like a checkout, whose `scripts/allocsim` is the built program."""
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        for name in ("traces", "strategies", "tests"):
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / "scripts").mkdir()
        (self.folder / "scripts/allocsim").symlink_to(PROGRAM)

        # The user's GPU is the stand-in driver, and their program makes a few calls of it.
        solver = self.folder / "solver"
        solver.write_text(f"#!/bin/sh\nexec '{GPU_PROGRAM}' 'malloc a 4096; malloc b 100; free a; free b'\n")
        solver.chmod(0o755)
        self.environment = os.environ | {
            "PATH": f"{self.folder / 'scripts'}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": os.pathsep.join(filter(None, [str(STAND_IN), os.environ.get("LD_LIBRARY_PATH")])),
            "STAND_IN_MEMORY": str(256 << 20),
            "STAND_IN_ALLOW_LEAKS": "1",
        }
        for name in ("ALLOCSIM_CUPTI", "CUDA_INJECTION64_PATH", "CUDA_VISIBLE_DEVICES"):
            self.environment.pop(name, None)

    def run_command(self, line):
        """Its standard output, or None if it was not run."""
        command = without_comment(line)
        if command == TEST_SUITE:
            self.assertTrue(os.access(ROOT / command, os.X_OK))
            return None
        self.assertTrue(command.startswith(RUNNABLE), f"this test does not know how to run: {command}")
        if reason := reason_to_pass_over(command):
            print(f"skipped, because {reason}")
            return None
        result = subprocess.run(
            ["bash", "-c", command], cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
            capture_output=True, encoding="utf-8",
        )
        self.assertEqual(result.returncode, int(command in FINDINGS), f"{command}\n{result.stdout}{result.stderr}")
        return result.stdout

    def assert_shown(self, shown, printed):
        self.assertTrue(matches(shown, printed), "\n".join(["the manual shows:", *shown, "but it prints:", printed]))

    def record_snapshot(self, lines):
        """The Python needs a GPU, so a real snapshot of a failure takes the place of the file that it writes."""
        ast.parse("\n".join(lines))
        written = re.search(r'_dump_snapshot\("(.+)"\)', lines[-1])
        self.assertTrue(written, f"this test does not know how to run: {lines}")
        shutil.copy(ROOT / "traces/samples/h200_train_oom.pickle.zst", self.folder / written[1])

    def follow(self, page):
        """Returns what its commands printed."""
        outputs, latest = [], None
        for language, lines in blocks_of(page):
            if OF_THE_PACKAGE.search(lines[0]):
                continue
            if language == "sh":
                printed = [self.run_command(line) for line in lines]
                latest = printed[0]
                outputs += filter(None, printed)
            elif language == "python":
                self.record_snapshot(lines)
            else:
                self.assertEqual(language, "text", f"this test does not know such a block: {lines}")
                self.assert_shown(lines, latest)
        return outputs

    def test_readme(self):
        self.assertGreaterEqual(len(self.follow(README)), 6)
        self.assertIn("<canvas", (self.folder / "memory.html").read_text(encoding="utf-8"))

    def test_walk(self):
        walk = ROOT / "docs/guide/out-of-memory.md"
        printed = "".join(self.follow(walk))
        pasted = blocks_of(walk)[-1].lines[0].removeprefix("export ")
        self.assertIn(pasted, printed.splitlines())

    def test_sessions(self):
        sessions = [block.lines for page in PAGES for block in blocks_of(page) if block.lines[0].startswith("$ ")]
        self.assertGreaterEqual(len(sessions), 4)
        for command, *shown in sessions:
            with self.subTest(command):
                if (printed := self.run_command(command.removeprefix("$ "))) is not None:
                    self.assert_shown(shown, printed)

    def test_only_dots_stand_for_other_lines(self):
        self.assertTrue(matches(["a", "...", "d."], "a\nb\nc\nd.\n"))
        for shown in (["a"], ["b", "..."], ["...", "a"], ["a", "..", "..."], ["a", "b", "...", "b"]):
            self.assertFalse(matches(shown, "a\nb\n"), shown)


if __name__ == "__main__":
    unittest.main()
