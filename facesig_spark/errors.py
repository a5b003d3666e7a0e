"""Failures that a user can act on. The command line prints these without a traceback."""


class FacesigError(Exception):
    """The work could not be done."""

    exit_status = 1


class InputError(FacesigError):
    """Bad usage or bad input. The message names the file, the place and the cause."""

    exit_status = 2


class ReadFailure(FacesigError):
    """Storage did not deliver a file. The file may well be good, so a later run tries it again."""
