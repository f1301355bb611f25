"""The dry run against the H200's recordings, a real run on the CPU, and arithmetic."""

import json
import runpy

import pytest
import torch

import allocsim
from models import ARCHITECTURES, llama, predict_tokens, train
from traces import H200, ROOT, peaks_of, sizes_of, steps_of, weight_bytes


@pytest.fixture(scope="module")
def predicted():
    with allocsim.dry_run(steps=8) as recording:
        runpy.run_path(ROOT / "scripts/gpu/torch_snapshot.py")["train"](False)
    return recording


def test_peaks_are_the_h200s(predicted):
    real = allocsim.replay(H200 / "default.pickle.zst")
    assert allocsim.replay(predicted).peak_requested == pytest.approx(real.peak_requested, rel=0.01)
    figures = json.loads((H200 / "figures.json").read_text())
    for name in ("default", "expandable", "max_split", "rounding"):
        report = allocsim.replay(predicted, alloc_conf=figures[name]["conf"] or None)
        assert report.peak_reserved == pytest.approx(figures[name]["peak_reserved"], rel=0.02), name


def test_fit_is_a_little_above_the_h200s(predicted):
    truth = allocsim.fit(H200 / "default.pickle.zst").capacity
    assert truth <= allocsim.fit(predicted).capacity <= 1.05 * truth


def test_large_requests_are_the_h200s(predicted):
    text = allocsim.program.run(["convert", str(H200 / "default.pickle.zst"), "-"]).text
    large = [sorted(size for size in sizes_of(trace) if size > 200_000) for trace in (text.encode(), predicted)]
    assert len(large[0]) > 700 and large[0] == large[1]


def real_peak_on_cpu(run):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True) as profile:
        run("cpu")
    profile.export_chrome_trace("profile.json")
    return allocsim.replay("profile.json").peak_requested


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_without_corrections_it_is_a_real_run_on_the_cpu(name):
    make, loss_of = ARCHITECTURES[name]

    def run(device):
        model = make().to(device)
        train(model, lambda model: loss_of(model, device), steps=2)

    with allocsim.dry_run(corrections=False) as recording:
        run("cuda")
    predicted, real = peaks_of(recording)["all"], real_peak_on_cpu(run)
    print(f"{name}: {predicted} for {real}, {predicted / real - 1:+.3%}")
    # The CPU's convolution reorders its tensors into copies that no shape shows: here two of a layer's output at most.
    unseen = 2 * 32 * 16 * 30 * 30 * 4 if name == "convolutional" else 0
    assert 0.99 * real - unseen <= predicted <= 1.01 * real


def test_a_wide_llama_holds_what_arithmetic_says():
    with allocsim.dry_run() as recording:
        model = llama(hidden_size=4096, intermediate_size=11008, num_attention_heads=32, vocab_size=32000).cuda()
        train(model, predict_tokens)
    weights = 4 * (2 * (4 * 4096 * 4096 + 3 * 4096 * 11008 + 2 * 4096) + 2 * 32000 * 4096 + 4096)
    peaks = peaks_of(recording)
    assert (weight_bytes(model), steps_of(recording)) == (weights, 3)
    assert (peaks["gradients"], peaks["optimizer"]) == (weights, 2 * weights)
    assert peaks["parameters"] == pytest.approx(weights, rel=1e-6)
