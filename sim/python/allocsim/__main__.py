"""The `allocsim` that pip puts on the PATH: the program, told which Python it was installed for."""

import os
import signal
import sys

from . import program
from .errors import MachineError


def main() -> None:
    os.environ.setdefault("ALLOCSIM_PYTHON", sys.executable)
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program.find(), ["allocsim", *sys.argv[1:]])
    except (MachineError, OSError) as error:
        print(f"allocsim: {error}", file=sys.stderr)
        sys.exit(MachineError.status)


if __name__ == "__main__":
    main()
