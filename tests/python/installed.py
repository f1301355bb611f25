"""The wheel and the sdist that `scripts/package --python build/dist` wrote, away from the checkout."""

import re
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest

from traces import ROOT

BARE = {"PATH": "/usr/bin:/bin", "OMP_NUM_THREADS": "1"}


def newest(pattern):
    return max((ROOT / "build/dist").glob(pattern), key=lambda path: path.stat().st_mtime)


def run(*words, **variables):
    return subprocess.run(words, capture_output=True, text=True, env=BARE | variables)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Those of a new environment that has the wheel, and borrows PyTorch and pytest."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    subprocess.run([sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "-q", "--no-index",
                    newest("*-py3-none-manylinux_2_28_*.whl")], check=True, env=BARE)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


@pytest.mark.parametrize("page", ["README.md", "docs/guide/python.md"])
def test_the_manuals_python_runs(programs, page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    # Those need a GPU.
    blocks = [block for block in blocks if not re.search(r"record\(|_record_", block)]
    Path("test_example.py").write_text("\n".join(blocks))
    done = run(programs / "python", "test_example.py")
    assert done.returncode == 0 and "a prediction from a dry run" in done.stdout, done.stderr
    if "gpu_memory" in "".join(blocks):
        assert "1 passed" in run(programs / "python", "-m", "pytest", "--strict-markers").stdout


def test_the_readmes_commands_are_on_the_path_and_find_their_python(programs):
    Path("train.py").write_text("import sys, torch; torch.ones(int(sys.argv[2]), 1 << 25).cuda()")
    commands = re.findall(r"^allocsim (dry-run [^#]*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    once, varied = (run(programs / "allocsim", *command.split()) for command in commands)
    assert once.returncode == 0 and "Yes" in once.stdout, once.stderr
    # Each is 128 MiB, and 24 GB leave 21,864 MiB, of which the margin takes 3%.
    assert varied.stdout.startswith("The largest value that fits is 165."), varied.stderr
    assert next(programs.parent.glob("lib/*/site-packages/allocsim/py.typed"))


def test_the_sdist_configures_and_names_a_library_that_is_missing():
    with tarfile.open(newest("*.tar.gz")) as sdist:
        sdist.extractall(filter="data")
    source = next(Path().glob("allocsim-*"))
    done = subprocess.run(["cmake", "-S", source, "-B", "whole"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    done = subprocess.run([sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-index", f"./{source}",
                           "-C", "cmake.define.CMAKE_DISABLE_FIND_PACKAGE_simdjson=ON"], capture_output=True, text=True)
    assert done.returncode != 0 and "apt-get install libsimdjson-dev" in done.stdout + done.stderr
