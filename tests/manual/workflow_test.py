"""Holds the guide's workflow to what GitHub gives it, and runs the step that stores results on a local repository."""

import os
import re
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

from manual import ROOT

WORKFLOW = (ROOT / "docs/guide/memory-workflow.yml").read_text(encoding="utf-8")
JOBS = dict(re.findall(r"^  (\w+):\n((?:(?:    .*)?\n)*)", WORKFLOW.partition("\njobs:\n")[2], re.MULTILINE))
# Nobody's own settings or checkout may come into it.
ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}


def bash(script, folder, **variables):
    return subprocess.check_output(["bash", "-eo", "pipefail", "-c", script], cwd=folder, encoding="utf-8",
                                   env={**ENVIRONMENT, **variables})


class Workflow(unittest.TestCase):
    def test_a_fork_needs_no_variable_or_secret(self):
        self.assertNotRegex(WORKFLOW, r"\$\{\{[^}]*\b(vars|secrets)\.")

    def test_only_the_drawing_can_be_cancelled_by_a_later_run(self):
        self.assertEqual(WORKFLOW.count("concurrency:"), 1)
        self.assertIn("concurrency:", JOBS["publish"])
        self.assertIn("needs: store", JOBS["publish"])

    def test_results_are_stored_though_another_job_pushes_first(self):
        if not shutil.which("git"):
            print("skipped, because git is not installed")
            return
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "store.sh").write_text(textwrap.dedent(JOBS["store"].partition("run: |\n")[2]))
            # Just before b first pushes, a makes the branch. Just before d does, c adds to it.
            stored = bash(r"""
                git init -q --bare origin
                git init -q project; echo '*.json' > project/.gitignore; git -C project add .
                git -C project -c user.name=n -c user.email=e commit -qm first
                git -C project push -q ../origin HEAD:refs/heads/main
                for job in a b c d; do
                    git clone -q --depth 1 -b main "file://$PWD/origin" $job
                    mkdir $job.temp; echo $job > $job.temp/results.json
                    echo "cd '$PWD/$job'; RUNNER_TEMP=../$job.temp GITHUB_SHA=$job bash -e ../store.sh" > $job.sh
                done
                overtake() {
                    printf '#!/bin/sh\nrm "$0"; exec env -i PATH="$PATH" bash ../%s.sh\n' $2 > $1/.git/hooks/pre-push
                    chmod +x $1/.git/hooks/pre-push
                    bash $1.sh >&2
                }
                overtake b a; overtake d c
                git -C origin grep '' memory-history""", folder)
        self.assertEqual(stored.split(), [f"memory-history:{job}.json:{job}" for job in "abcd"])


if __name__ == "__main__":
    unittest.main()
