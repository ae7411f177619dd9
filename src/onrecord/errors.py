"""What can go wrong, as sentences meant for the user."""

ADVICE = "\nNothing was changed. To go on, add --yes (in Python, yes=True)."


class OnrecordError(Exception):
    """A job could not be done. The command line prints the message and exits with status 1."""


class UsageError(OnrecordError):
    """The call itself is wrong, such as an unknown language or model. Exit status 2."""


class Unconfirmed(UsageError):
    """The call has consequences that the user must agree to first."""


class BadInput(OnrecordError):
    """One file cannot be used. A build reports it and goes on with the others."""

    def __init__(self, path: object, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"
