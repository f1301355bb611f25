"""`record()` and `explain_oom()`, against a stand-in. `scripts/check-gpu` tries them on a real GPU."""

import os
import pickle
import sys
import threading
from pathlib import Path
from unittest.mock import patch

import pytest
import torch

import allocsim
from allocsim.gpu import history, oom
from models import mlp, regress, train
from stand_in import stand_in
from traces import H200, allocs_of, weight_bytes


@pytest.mark.parametrize("max_entries", [10_000, 150])
def test_a_recording_has_the_categories_that_the_dry_run_knows(max_entries):
    with stand_in() as gpu, allocsim.record(max_entries=max_entries) as recording:
        model = mlp().cuda()
        train(model, regress, steps=3)
    recorded = [entry for entry in pickle.loads(bytes(recording))["device_traces"][0] if entry["action"] == "alloc"]
    truth = allocs_of(gpu.truth)[-len(recorded):]
    held = {"parameters", "gradients", "optimizer", "activations"}
    assert [entry.get("category") if entry.get("category") in held else None for entry in recorded] == [
        alloc["category"] if alloc["category"] in held else None for alloc in truth]
    assert len(recorded) > 30 and gpu.asked == [max_entries, 0]
    assert allocsim.replay(recording).explanation.peak.categories.parameters == weight_bytes(model)


def test_a_recording_survives_an_exception_and_can_be_saved():
    with stand_in(), pytest.raises(KeyError), allocsim.record() as recording:
        torch.ones(1000, device="cuda")
        raise KeyError
    for name in ("run.pickle", "run.jsonl"):
        recording.save(name)
        assert allocsim.replay(name).peak_requested == 4000
    assert allocsim.replay(pickle.loads(Path("run.pickle").read_bytes())).peak_requested == 4000


def test_recording_needs_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(allocsim.MachineError, match="dry_run"), allocsim.record():
        pass


@pytest.fixture
def gpu(monkeypatch):
    """With `explain_oom()` in force, over a hook that shows an error by its name."""
    monkeypatch.setattr(sys, "excepthook", lambda kind, *_: print(kind.__name__, file=sys.stderr))
    for owner, name, value in ((sys, "exit", sys.exit), (threading, "excepthook", threading.excepthook),
                               (oom, "_explainers", []), (history, "_wanted", []), (oom, "POLL_SECONDS", 0.01),
                               (oom, "GRACE_SECONDS", 0)):
        monkeypatch.setattr(owner, name, value)
    with stand_in() as gpu:
        allocsim.explain_oom(max_entries=500)
        gpu.kept = torch.empty(60 << 20, dtype=torch.uint8, device="cuda")
        yield gpu


def failure_of(gpu):
    with pytest.raises(torch.cuda.OutOfMemoryError) as caught:
        gpu.run_out(32 << 20)
    return caught.value


def test_a_fatal_failure_is_shown_and_then_explained(gpu, capsys):
    error = RuntimeError("wrapped")
    error.__cause__ = failure_of(gpu)
    assert capsys.readouterr().err == "" and not os.listdir() and gpu.asked == [500]
    for _ in range(2):
        sys.excepthook(RuntimeError, error, None)
    shown = capsys.readouterr().err
    assert shown.startswith("RuntimeError\n") and shown.count("the GPU ran out of memory. Its") == 1
    assert "ALLOC_CONF" not in shown
    assert "Cause: capacity" in shown and allocsim.replay("allocsim-oom").fatal_oom.size == 32 << 20


def test_a_setting_is_advised_where_one_helps():
    failed = H200 / "oom.pickle.zst"
    assert oom.setting_advice(failed).endswith(f"\n{allocsim.tune(failed).env}\n")


def test_a_recording_inside_it_has_only_its_block_and_leaves_the_history_on(gpu):
    for _ in range(2):
        torch.empty(50 << 20, dtype=torch.uint8, device="cuda")
    torch.ones(1, device="cuda")
    with allocsim.record(max_entries=900) as recording:
        torch.ones(1000, device="cuda")
    assert allocsim.replay(recording).peak_requested == (60 << 20) + 4000 and gpu.asked == [500, 900, 500]


def test_other_errors_are_left_alone(gpu, capsys):
    failure_of(gpu)
    sys.excepthook(KeyError, KeyError(), None)
    with pytest.raises(SystemExit):
        sys.exit(1)
    assert capsys.readouterr().err == "KeyError\n" and not os.listdir()


def test_a_launcher_that_catches_it_to_exit_keeps_its_status(gpu, capsys, monkeypatch):
    monkeypatch.setenv("RANK", "3")
    monkeypatch.setenv("WORLD_SIZE", "4")
    with pytest.raises(SystemExit, match="7"), patch.dict(os.environ, ALLOCSIM_PROGRAM="/no/such/program"):
        try:
            gpu.run_out(32 << 20)
        except Exception:
            sys.exit(7)
    assert "could not explain" in capsys.readouterr().err and "rank3.pickle" in os.listdir("allocsim-oom")


def test_a_rank_saves_its_snapshot_when_another_fails(gpu):
    Path("allocsim-oom").mkdir()
    Path("allocsim-oom/failed").touch()
    [thread for thread in threading.enumerate() if "another_rank" in thread.name][-1].join()
    assert allocsim.replay("allocsim-oom/rank0.pickle").peak_requested == 60 << 20
