"""`@pytest.mark.gpu_memory("2GiB")` fails a test that needs more."""

from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager
from typing import Any

import pytest

from .dry import NOTHING_ON_GPU, quiet_dry_run
from .errors import Error
from .gpu.recorder import record
from .invocation import Invocation
from .recording import Recording
from .training import import_torch

MARK = "gpu_memory"
WATCHED = pytest.StashKey[tuple[Recording, Any]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("allocsim").addoption(
        "--gpu-memory", choices=("auto", "real", "dry", "off"), default="auto",
        help="measure tests marked gpu_memory on a real GPU, by a dry run, or not at all (default: real if possible)")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARK}(limit, world_size=None): fail if the test needs more GPU memory")


def _watch(how: str, limit: int | str, world_size: int | None = None) -> tuple[AbstractContextManager[Recording], Any]:
    cuda = import_torch(f"the mark {MARK}").cuda
    if how == "dry" or (how == "auto" and (world_size or not cuda.is_available())):
        return quiet_dry_run(steps=None, world_size=world_size), limit
    if cuda.is_available():
        # What earlier tests left in the cache is not this one's.
        cuda.empty_cache()
    return record(), limit


def _gpu_memory(request: pytest.FixtureRequest) -> Iterator[None]:
    """A fixture, so that the test's other fixtures are measured too."""
    mark = request.node.get_closest_marker(MARK)
    how = request.config.getoption("--gpu-memory")
    if mark is None or how == "off":
        yield
        return
    if len(mark.args) + ("limit" in mark.kwargs) != 1 or not set(mark.kwargs) <= {"limit", "world_size"}:
        pytest.fail(f'{MARK} takes a limit, and perhaps world_size=, as in {MARK}("2GiB")', pytrace=False)
    if "tmp_path_factory" in request.fixturenames:
        # Later tests share this folder, so a dry run must not take it for its own.
        request.getfixturevalue("tmp_path_factory").getbasetemp()
    watching, limit = _watch(how, *mark.args, **mark.kwargs)
    with watching as recording:
        request.node.stash[WATCHED] = recording, limit
        yield


_gpu_memory_fixture = pytest.fixture(autouse=True, name="_allocsim_gpu_memory")(_gpu_memory)


def _excess(recording: Recording, limit: int | str) -> str | None:
    try:
        verdict = Invocation("fit", [recording], {"gpu": limit, "allowance": 0}).run()
        if verdict.status == 0:
            return None
        return (f"this test needs more than {limit} of GPU memory\n\n{verdict.text}\n"
                + Invocation("replay", [recording], {}).run().text)
    except Error as error:
        return f"{MARK}({limit!r}) could not be checked: {error}"


def _run_and_check(item: pytest.Item) -> Generator[None, Any, None]:
    outcome = yield
    if WATCHED not in item.stash:
        return
    recording, limit = item.stash[WATCHED]
    del item.stash[WATCHED]
    recording.finish()
    item.add_report_section("call", "allocsim", "\n".join(recording.notes))
    if outcome.excinfo is not None:
        return
    failure = _excess(recording, limit)
    # A mark on a module or a class also covers tests that need no GPU.
    if not failure and NOTHING_ON_GPU in recording.notes and any(mark.name == MARK for mark in item.own_markers):
        failure = f"{MARK}({limit!r}) guards nothing: {NOTHING_ON_GPU}"
    if failure:
        outcome.force_exception(pytest.fail.Exception(failure, pytrace=False))


pytest_runtest_call = pytest.hookimpl(hookwrapper=True)(_run_and_check)
