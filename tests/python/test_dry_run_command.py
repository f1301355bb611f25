"""`allocsim dry-run`, as a user runs it."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import allocsim
from allocsim import program
from traces import ROOT

SCRIPT = """import sys, torch
from beside import WIDTH
model = torch.nn.Linear(WIDTH, WIDTH).cuda()
optimizer = torch.optim.SGD(model.parameters())
while True:
    print("a step")
    outputs = model(torch.randn(int(sys.argv[1]) << 10, WIDTH, device="cuda"))
    (outputs[outputs > 0] if "select" in sys.argv else outputs).sum().backward()
    optimizer.step()
"""


def dry_run(*words, python=sys.executable):
    Path("code").mkdir(exist_ok=True)
    Path("code/train.py").write_text(SCRIPT)
    Path("code/beside.py").write_text("WIDTH = 1024")
    return subprocess.run([program.find(), "dry-run", *words], capture_output=True, text=True,
                          env=os.environ | {"ALLOCSIM_PYTHON": python})


def test_the_h200s_script_runs_unmodified_to_its_end():
    done = dry_run("--steps", "0", "-o", "run.jsonl.zst", "--gpu", "2GiB", "--json", "--",
                   str(ROOT / "scripts/gpu/torch_snapshot.py"), "out.gz")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["fit"]["gpu"]["fits"]) == (1, False) and '"ran_out": false' in done.stderr
    assert allocsim.replay("run.jsonl.zst").peak_reserved == answer["replay"]["peak_reserved"] > 1 << 30
    assert sorted(os.listdir()) == ["code", "out.gz", "run.jsonl.zst"]


def test_vary_shows_the_curve_and_keeps_the_answers_trace():
    done = dry_run("--gpu", "2GiB", "--vary", "8..512:8", "-o", "run.jsonl", "--", "python", "-u",
                   "code/train.py", "{}")
    rows = {int(words[0]): words[2] for line in done.stdout.splitlines()[4:] if (words := line.split())}
    answer = max(value for value, fits in rows.items() if fits == "yes")
    assert done.returncode == 0 and rows[answer + 8] == "no" and len(rows) <= 6
    assert done.stdout.startswith(f"The largest value that fits is {answer}.")
    assert done.stderr.count("a step") == 3 * len(rows) and allocsim.fit("run.jsonl", gpu="2GiB").gpu.fits


@pytest.mark.parametrize("words, message", [
    (["--", "code/train.py", "1", "select"], "train.py:8: the shape that this mask selects depends on values"),
    (["--", "code/train.py", "many"], 'train.py", line 7'),
    (["--", "missing.py"], "missing.py: there is no such script"),
    (["--", "torchrun", "code/train.py"], "--world-size"),
    ([], "no script follows --"),
    (["--steps", "few", "--", "code/train.py"], "--steps: "),
    (["--vary", "1..9", "--", "code/train.py", "{}"], "--vary needs a GPU's size"),
    (["--gpu", "8GB", "--vary", "9..1", "--", "code/train.py", "{}"], "is no range"),
    (["--gpu", "8GB", "--vary", "1..9", "--", "code/train.py", "1"], "write {} among"),
])
def test_an_error_says_what_is_wrong_and_keeps_the_older_trace(words, message):
    older = '{"op":"alloc","id":0,"size":1}\n'
    Path("run.jsonl").write_text(older)
    done = dry_run("-o", "run.jsonl", *words)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr
    assert sorted(os.listdir()) == ["code", "run.jsonl"] and Path("run.jsonl").read_text() == older


def test_sigterm_ends_it_by_that_signal_and_leaves_no_checkpoint():
    Path("ended.py").write_text("import os, signal, time, torch\ntorch.save(torch.ones(9).cuda(), 'new.pt')\n"
                                "os.kill(os.getppid(), signal.SIGTERM)\ntime.sleep(100)")
    assert dry_run("-o", "run.jsonl", "--", "ended.py").returncode == -signal.SIGTERM
    assert sorted(os.listdir()) == ["code", "ended.py"]


def test_a_python_without_the_package(monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    for python, message in ((sys.executable, "needs the Python package"), ("/no/python", "cannot run /no/python")):
        done = dry_run("--", "code/train.py", python=python)
        assert done.returncode == 3 and message in done.stderr
