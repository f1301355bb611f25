"""`allocsim dry-run`, once the program has checked its options."""

import itertools
import json
import os
import re
import runpy
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, NoReturn

from .. import program
from ..errors import DryRunError, Error, InputError
from ..invocation import Invocation
from ..recording import Recording
from ..search import search
from . import DEFAULT_STEPS, NOTHING_ON_GPU, load, quiet_dry_run

PLACEHOLDER = "{}"
HARMLESS_FLAGS = ("-u", "-B")
Options = dict[str, Any]


def _say(text: str) -> None:
    print(program.PREFIX + text, file=sys.stderr, flush=True)


def _values_of(text: str) -> range:
    if not (given := re.fullmatch(r"(\d+)\.\.(\d+)(?::([1-9]\d*))?", text)) or int(given[1]) > int(given[2]):
        raise InputError(f"--vary: {text!r} is no range; write one like 1..512, or 8..512:8 to go in eights")
    return range(int(given[1]), int(given[2]) + 1, int(given[3] or 1))


def _script_of(words: Sequence[str]) -> list[str]:
    """The script or `-m MODULE`, and its arguments."""
    first = os.path.basename(words[0])
    if re.fullmatch(r"python[\d.]*", first) and len(words) > 1:
        return _script_of(list(itertools.dropwhile(HARMLESS_FLAGS.__contains__, words[1:-1])) + [words[-1]])
    if first in ("torchrun", "accelerate", "deepspeed") and not os.path.isfile(first):
        raise InputError(f"give the script itself and not {first}, with --world-size for its ranks")
    if words[0] == "-m" and len(words) == 1:
        raise InputError("no module follows -m")
    if words[0] != "-m" and not os.path.exists(words[0]):
        raise InputError(f"{words[0]}: there is no such script")
    return list(words)


def _execute(script: list[str]) -> None:
    try:
        if script[0] == "-m":
            sys.argv = script[1:]
            sys.path.insert(0, os.getcwd())
            runpy.run_module(script[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv = script
            sys.path.insert(0, os.path.dirname(os.path.realpath(script[0])))
            # As in Python, so that __file__ survives a change of folder.
            runpy.run_path(os.path.abspath(script[0]), run_name="__main__")
    except SystemExit as leaving:
        if leaving.code:
            raise DryRunError(f"the script exited with {leaving.code!r}") from None


def _show_failure(error: BaseException) -> None:
    report = traceback.TracebackException.from_exception(error)
    package = str(Path(__file__).parents[1])
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith((package, "<frozen"))]
    print("".join(report.format()), end="", file=sys.stderr)
    _say("the script failed in the dry run, so there is no trace")


def _stop_other_threads(event: str, _: object) -> None:
    """One that saves in the background would find the files unshielded once the dry run ends."""
    if event.startswith(("open", "os.", "shutil.")) and threading.current_thread() is not threading.main_thread():
        raise SystemExit


def _be_the_script(script: list[str], options: Options, answer: IO[bytes]) -> NoReturn:
    status = Error.status
    # So that the dry run removes its fake checkpoints.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        steps = options.get("steps", DEFAULT_STEPS)
        with quiet_dry_run(steps, options.get("world_size"), options.get("gpu")) as recording:
            try:
                _execute(script)
            finally:
                sys.addaudithook(_stop_other_threads)
        answer.write(json.dumps(recording.notes).encode() + b"\n" + bytes(recording))
        answer.flush()
        status = 0
    except Error as error:
        _say(str(error))
        status = error.status
    except Exception as error:
        _show_failure(error)
    finally:
        # The script was cut short, so its threads and exit handlers may wait for ever.
        for child in sys.modules["multiprocessing"].active_children():
            child.terminate()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def _end_by(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


class ScriptFailed(Exception):
    """It has said why."""


def _record(script: list[str], options: Options) -> Recording:
    """In a process of its own, so that no run sees what another left, and PyTorch is imported only once."""
    with tempfile.TemporaryFile() as answer:
        if (child := os.fork()) == 0:
            # Standard output is for the answer.
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            _be_the_script(script, options, answer)

        def end_both(number: int, _: object) -> None:
            os.kill(child, number)
            os.waitpid(child, 0)
            _end_by(number)

        handler = signal.signal(signal.SIGTERM, end_both)
        try:
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        finally:
            signal.signal(signal.SIGTERM, handler)
        if status < 0:
            raise DryRunError(f"the script was ended by {signal.Signals(-status).name}")
        answer.seek(0)
        notes, _, trace = answer.read().partition(b"\n")
    if not trace:
        raise ScriptFailed(status or Error.status)
    recording = Recording("dry-run.jsonl", lambda: trace, print)
    recording.finish()
    recording.notes = json.loads(notes)
    if NOTHING_ON_GPU in recording.notes:
        raise DryRunError('the script put nothing on the GPU; it must say .cuda() or device="cuda"')
    return recording


def _vary(script: list[str], options: Options) -> tuple[Recording, str, bool]:
    def run(value: int) -> Recording:
        _say(f"trying {value}")
        return _record([word.replace(PLACEHOLDER, str(value)) for word in script], options)

    found = search(run, options["vary"], options["gpu"], options.get("allowance"))
    text = json.dumps({"schema": 1, **found.json, "notes": found.recording.notes}, indent=2)
    return found.recording, (text if options["json"] else repr(found)) + "\n", found.value is not None


def _once(script: list[str], options: Options) -> tuple[Recording, str, bool]:
    recording = _record(script, options)
    sizes = {key: options.get(key) for key in ("gpu", "allowance")}
    replay = Invocation("replay", [recording], {}).run(json=options["json"])
    fit = Invocation("fit", [recording], sizes).run(json=options["json"])
    if not options["json"]:
        return recording, f"{replay.text}\n{fit.text}", fit.status == 0
    answer = {"schema": 1, "replay": json.loads(replay.text), "fit": json.loads(fit.text), "notes": recording.notes}
    return recording, json.dumps(answer, indent=2) + "\n", fit.status == 0


def _run(options: Options, output: str, script: list[str]) -> int:
    if "vary" in options:
        options["vary"] = _values_of(options["vary"])
        if not any(PLACEHOLDER in word for word in script):
            raise InputError(f"--vary: write {PLACEHOLDER} among the script's arguments, where the value goes")
    load()
    recording, text, fits = (_vary if "vary" in options else _once)(script, options)
    for note in recording.notes:
        _say("note: " + note)
    if output == "-":
        sys.stdout.buffer.write(bytes(recording))
    else:
        if output:
            recording.save(output)
        sys.stdout.write(text)
    sys.stdout.flush()
    return 0 if fits else 1


def main(options: str, output: str, words: Sequence[str]) -> int:
    try:
        return _run(json.loads(options), output, _script_of(words))
    except ScriptFailed as failure:
        return int(failure.args[0])
    except Error as error:
        _say(str(error))
        return error.status
    except (KeyboardInterrupt, BrokenPipeError) as interruption:
        _end_by(signal.SIGINT if isinstance(interruption, KeyboardInterrupt) else signal.SIGPIPE)
        raise
