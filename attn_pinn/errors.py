"""The one exception that the package raises for what a user can mend."""

from collections.abc import Mapping, Sequence


class Error(Exception):
    """A refused input, a failed job or an unreachable server.

    `errors` holds a `{"pointer", "detail"}` for each fault in a spec, and `status` is the HTTP status.
    """

    def __init__(self, message: str, errors: Sequence[Mapping[str, str]] = (), status: int | None = None):
        faults = [fault for fault in errors if fault["detail"] != message]
        lines = (f"  {fault['pointer'] or '/'}: {fault['detail']}" for fault in faults)
        super().__init__("\n".join([message, *lines]))
        self.errors = list(errors)
        self.status = status
