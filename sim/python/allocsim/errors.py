"""What the package raises. `status` is the exit status that the program has for the same trouble."""


class Error(Exception):
    status = 2


class InputError(Error, ValueError):
    """A bad trace or option."""


class MachineError(Error, RuntimeError):
    """The machine lacks something, such as a GPU, PyTorch or disk space."""

    status = 3


class DryRunError(Error):
    """The code does something that a dry run cannot follow."""


class DataDependentError(DryRunError):
    """A tensor's shape depends on values that a dry run does not have."""


class TraceWarning(UserWarning):
    """A doubt about a trace or an answer."""
