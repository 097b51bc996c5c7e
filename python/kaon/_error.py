from kaon._kaon import ErrorCode


class Error(RuntimeError):
    """What Kaon raises for a bad model, input or option. A session stays usable afterwards."""

    __module__ = "kaon"

    def __init__(self, message: str, code: ErrorCode = ErrorCode.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code = code
