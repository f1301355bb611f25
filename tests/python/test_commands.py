"""The functions that run the program."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import allocsim
from allocsim import program
from models import mlp, regress, train
from traces import H200, MIB, ROOT

TRACE = str(H200 / "default.pickle.zst")
FAILED = str(H200 / "oom.pickle.zst")
SMALL = str(ROOT / "traces/samples/two_queues.jsonl")


@pytest.mark.parametrize("call, words", [
    (lambda: allocsim.replay(FAILED, at=[10, 20], no_verify=True, device=None),
     ["replay", FAILED, "--at", "10", "--at", "20", "--no-verify"]),
    (lambda: allocsim.compare(Path(SMALL), strategy=["tlsf", "bfc"]), ["compare", SMALL, "-s", "tlsf", "-s", "bfc"]),
    (lambda: allocsim.fit(SMALL, gpu="2GB"), ["fit", SMALL, "--gpu", "2GB"]),
    (lambda: allocsim.tune(SMALL, strategy="bfc"), ["tune", SMALL, "-s", "bfc"]),
    (lambda: allocsim.diff(FAILED, TRACE), ["diff", FAILED, TRACE]),
    (lambda: allocsim.plan(SMALL, effort=1, output="plan.csv"), ["plan", SMALL, "--effort", "1"]),
])
def test_a_result_is_what_the_command_prints(call, words):
    result, printed = call(), program.run(words)
    assert (f"{result}\n", result.has_finding) == (printed.text, printed.status == 1)
    assert result.json == json.loads(program.run([*words, "--json"]).text)
    assert Path("plan.csv").exists() == (words[0] == "plan")


def test_keys_are_attributes_at_any_depth():
    result = allocsim.replay(FAILED)
    assert result.explanation.peak.sites[0].bytes == result["explanation"].json["peak"]["sites"][0]["bytes"] > 0
    assert "peak_reserved" in dir(result) and pickle.loads(pickle.dumps(result)).oom == 1
    with pytest.raises(AttributeError, match="peak_reserved"):
        result.peak


def test_frames_and_pages():
    result = allocsim.replay(TRACE)
    assert list(result.sites_frame()["bytes"]) == [site.bytes for site in result.explanation.peak.sites]
    assert result.timeline_frame()["requested"].max() == result.peak_requested
    assert "<canvas" in result.page() and "&lt;canvas" in result._repr_html_()
    assert len(allocsim.compare(SMALL, strategy=["tlsf", "bfc"]).ranks_frame()) == 2
    assert "delta" not in allocsim.replay(TRACE, FAILED).sites_frame()
    ranks = allocsim.replay(TRACE, FAILED).ranks_frame()
    assert sorted(ranks["oom"]) == [0, 1] and ranks["name"].nunique() == 2


def test_a_users_text_stays_text_in_a_notebook():
    shutil.copy(SMALL, "<b>.jsonl")
    assert "&lt;b&gt;.jsonl" in allocsim.fit("<b>.jsonl")._repr_html_()


def test_a_result_outlives_its_file_but_never_shows_another():
    shutil.copy(SMALL, "-run.jsonl")
    result = allocsim.replay("-run.jsonl")
    shutil.copy(TRACE, "-run.jsonl")
    assert "tlsf" in str(result)
    with pytest.raises(allocsim.InputError, match="has changed"):
        result.page()


def test_errors_have_the_programs_message(monkeypatch):
    with pytest.raises(allocsim.InputError, match="^missing.jsonl: cannot open it"):
        allocsim.replay("missing.jsonl")
    with pytest.raises(allocsim.InputError, match="--capacity"):
        allocsim.replay(SMALL, capacty="1GB")
    with pytest.raises(allocsim.InputError, match="^snapshot.pickle"):
        allocsim.replay({"no": "snapshot"})
    with pytest.raises(TypeError, match="not int"):
        allocsim.replay(3)
    with pytest.warns(allocsim.TraceWarning, match="pinned_num_register_threads"):
        allocsim.replay(SMALL, alloc_conf="pinned_num_register_threads:2")
    monkeypatch.setenv("ALLOCSIM_PROGRAM", "/no/such/program")
    with pytest.raises(allocsim.MachineError, match="cannot run /no/such/program"):
        allocsim.replay(SMALL)


def test_importing_it_imports_neither_torch_nor_pandas():
    code = f"import allocsim, sys; allocsim.replay({SMALL!r}); print({{'torch', 'pandas'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_predicted_trace_says_so_and_keeps_its_margin_free():
    with allocsim.dry_run() as recording:
        torch.empty(1000 * MIB, dtype=torch.uint8, device="cuda")
    recording.save("run.atb")
    report = allocsim.replay("run.atb")
    assert (report.trace.margin_percent, report.peak_reserved) == (3, 1000 * MIB)
    assert allocsim.fit("run.atb").capacity == 1030 * MIB
    assert [allocsim.replay("run.atb", capacity=size * MIB).oom for size in (1029, 1030)] == [1, 0]
    for command in (allocsim.replay, allocsim.compare, allocsim.fit, allocsim.tune):
        assert "a prediction from a dry run" in str(command(recording))


def test_largest_finds_the_edge_in_few_runs():
    def run(rows):
        train(mlp().cuda(), lambda model: regress(model, 1024 * rows))

    found = allocsim.largest(run, gpu="8GiB")
    by_value = {point.value: point for point in found.curve}
    assert by_value[found.value].needs <= 7 << 30 and not by_value[found.value + 1].fits and len(by_value) <= 7
    assert allocsim.fit(found.recording, gpu="8GiB").gpu.fits and f"fits is {found.value}." in str(found)


@pytest.mark.parametrize("mib, answer", [(lambda value: value ** 3, 12), (lambda value: 2 + value // 100 * 5000, 99),
                                         (lambda value: 5000, None), (lambda value: 20, 256)])
def test_largest_of_curves_that_are_no_lines(mib, answer):
    found = allocsim.largest(lambda value: torch.empty(mib(value) << 20, dtype=torch.uint8, device="cuda"),
                             gpu="2GiB", allowance=0, values=range(1, 257))
    assert found.value == answer and len(found.curve) <= 12
    assert ("stopped growing" in str(found)) == (answer == 256)
