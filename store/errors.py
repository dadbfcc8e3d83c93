"""The ways in which the store refuses. Each message is written for the user."""


class Refusal(Exception):
    def __init__(self, detail: str, pointer: str | None = None) -> None:
        super().__init__(detail)
        self.pointer = pointer


class NotFound(Refusal):
    """No such thing, or it is another key's."""


class Conflict(Refusal):
    """Not possible in the thing's present state."""


class Unusable(Refusal):
    """The request names something that it cannot use."""


class QueueFull(Refusal):
    """The key has as many queued jobs as it may."""


class LeaseLost(Exception):
    """The job was deleted or has passed to another attempt; this one must stop and write nothing."""
