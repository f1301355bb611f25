"""A dry run leaves the user's checkpoints as they were, however the script saves."""

import gzip
import os
import pickle
import shutil
from os import remove
from pathlib import Path

import numpy
import pytest
import safetensors.numpy
import torch
from safetensors.torch import load_file, save_file
from torch import save

import allocsim
from models import llama, mlp
from traces import sizes_of


def with_open(dump, opener=open):
    def run(model):
        with (open if opener is BUILT_IN else opener)("run/last.pt", "wb") as file:
            dump(model.state_dict(), file)

    return run


BUILT_IN = open


def atomically(model):
    torch.save(model.state_dict(), "run/last.tmp")
    os.replace("run/last.tmp", "run/last.pt")


def rotating(model):
    Path("run/last.pt").rename("run/older.pt")
    torch.save(model.state_dict(), "run/last.pt")


def pruning(model):
    os.mkdir("new.tmp")
    torch.save(model, "new.tmp/last.pt")
    os.rename("new.tmp", "new")
    shutil.rmtree("run")


def copying(model):
    torch.save(model.state_dict(), "run/new.pt")
    shutil.copyfile("run/new.pt", "run/last.pt")
    shutil.copyfile("run/new.pt", "run/best.pt")


def through_link(model):
    os.symlink("run/last.pt", "link")
    torch.save(model.state_dict(), "link")
    os.remove("link")


def afresh(model):
    shutil.rmtree("run")
    os.makedirs("run")
    with open("run/last.pt", "xb") as file:
        torch.save(model, file)


def nested_with_link(model):
    os.makedirs("new/step/1")
    torch.save(model, "new/step/1/last.pt")
    os.symlink("new/step/1", "latest")


def as_arrays(model):
    weight = model[0].weight.detach().cpu().numpy()
    safetensors.numpy.save_file({"weight": weight}, "run/last.pt")
    numpy.save("features.npy", weight)


SAVERS = {
    "torch.save": lambda model: save(model.state_dict(), "run/last.pt"),
    "a new name": lambda model: torch.save(model.state_dict(), Path("run/step_3.pt")),
    "the old format": lambda model: torch.save(model, "run/last.pt", _use_new_zipfile_serialization=False),
    "an open file": with_open(torch.save),
    "pickle and gzip": with_open(pickle.dump, gzip.open),
    "safetensors": lambda model: save_file(model.state_dict(), "run/last.pt"),
    "atomically": atomically,
    "rotating": rotating,
    "pruning": pruning,
    "copying": copying,
    "through a link": through_link,
    "afresh": afresh,
    "nested, with a link": nested_with_link,
    "as arrays": as_arrays,
    "TorchScript": lambda model: torch.jit.script(model).save("run/last.pt"),
    "an export's writer": lambda model: torch._C.PyTorchFileWriter("run/last.pt").write_end_of_file(),
}


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def before():
    Path("run").mkdir()
    for name in ("last.pt", "model.safetensors", "config.json"):
        Path("run", name).write_text("the real " + name)
    return contents()


@pytest.mark.parametrize("name", SAVERS)
def test_saving_changes_no_file_and_leaves_none(before, name):
    with allocsim.dry_run() as recording:
        SAVERS[name](mlp().cuda())
    assert contents() == before and os.listdir() == ["run"] and recording.notes


def test_what_is_no_file_is_not_removed():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    with allocsim.dry_run():
        torch.save(torch.ones(9).cuda(), "pipe")
    os.close(reader)
    assert os.listdir() == ["pipe"]


def test_fakes_cannot_be_saved_afterwards(before):
    with allocsim.dry_run():
        weights = mlp().cuda().state_dict()
    for dump in (save, save_file, lambda weights, path: numpy.save(path, weights["0.weight"].cpu().numpy())):
        with pytest.raises(allocsim.DryRunError, match="has no values"):
            dump(weights, "run/last.pt")
    assert contents() == before
    save(torch.ones(2), "run/last.pt")
    assert torch.load("run/last.pt").tolist() == [1, 1]


@pytest.mark.parametrize("is_zip", [True, False])
def test_a_gpus_checkpoint_is_loaded_to_the_gpu(monkeypatch, is_zip):
    whole = torch.arange(1000)
    with monkeypatch.context() as gpu:
        gpu.setattr(torch.serialization, "location_tag", lambda storage: "cuda:0")
        save({"whole": whole, "part": whole[5:8]}, "real.pt", _use_new_zipfile_serialization=is_zip)
    with allocsim.dry_run() as recording:
        for to_host in ("cpu", {"cuda:0": "cpu"}, lambda storage, where: storage):
            assert not torch.load("real.pt", to_host)["whole"].is_cuda
        for to_gpu in (None, torch.device("cuda"), lambda storage, where: storage.cuda(0)):
            part = torch.load("real.pt", to_gpu)["part"]
            assert part.is_cuda and part.tolist() == [5, 6, 7]
    assert sizes_of(recording) == [8000] * 3


def test_save_pretrained(before):
    with allocsim.dry_run():
        llama().cuda().save_pretrained("run")
    after = contents()
    after.pop("run/generation_config.json")
    assert after == before


def test_a_trainers_checkpoint_folders_are_not_left_to_resume_from(before):
    with allocsim.dry_run():
        llama().cuda().save_pretrained("run/checkpoint-1")
    assert contents() == before and not Path("run/checkpoint-1").exists()


def test_a_name_imported_earlier_is_refused(before):
    with allocsim.dry_run():
        for harm in (lambda: remove("run/last.pt"), lambda: BUILT_IN("run/last.pt", "w")):
            with pytest.raises(PermissionError, match="a dry run does not change"):
                harm()
    assert contents() == before


def test_a_name_imported_meanwhile_works_afterwards(before):
    with allocsim.dry_run():
        from io import open as kept
        kept("run/last.pt", "w").close()
    with kept("run/last.pt", "w") as file:
        file.write("newer")
    assert Path("run/last.pt").read_text() == "newer"


def test_the_script_reads_back_what_it_wrote(before):
    with allocsim.dry_run():
        model = mlp().cuda()
        torch.save(model.state_dict(), "run/last.pt")
        loaded = torch.load("run/last.pt", map_location="cuda")
        assert loaded["0.weight"].is_cuda and not model.load_state_dict(loaded).missing_keys
        save_file(loaded, "new.safetensors")
        model.load_state_dict(load_file("new.safetensors"))
        with open("run/config.json", "a") as file:
            file.write(", and more")
        assert Path("run/config.json").read_text() == "the real config.json, and more"
        Path("log.txt").write_text("new")
    assert contents() == before | {"log.txt": b"new"}
