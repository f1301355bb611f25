"""A dry run leaves the user's checkpoints as they were, however the script saves."""

import gzip
import os
import pickle
import shutil
from os import remove
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file
from torch import save

import allocsim
from models import llama, mlp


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
    assert contents() == before and recording.notes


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
        with open("run/config.json", "a") as file:
            file.write(", and more")
        assert Path("run/config.json").read_text() == "the real config.json, and more"
        Path("log.txt").write_text("new")
    assert contents() == before | {"log.txt": b"new"}
