"""The errors that a user can cause or mend. Commands print them without a traceback."""


class NeurogenyError(Exception):
    """Something failed, and the message says why."""

    exit_code = 1


class InputError(NeurogenyError, ValueError):
    """A scenario, file or option is wrong. Nothing was written."""

    exit_code = 2
