"""The record of one pass through time. It goes into checkpoints as JSON."""

from dataclasses import dataclass, field


@dataclass
class Pass:
    tolerance: float
    """What it aims at."""
    allowed: float
    """What it keeps to now: more, if time or patches run short."""
    dt: float = 0.0
    jolt: float | None = None
    """The time of the last impulse, at the start or where a boundary value jumps."""
    unsettled: int = 0
    """The steps for which a change of layout still shows."""
    ends: list[float] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    patches: int = 0
    work: int = 0
    """Patches times steps."""
    error: float = 0.0
    size: float = 0.0
    """The integrals over time of the squares of the local error and of the velocity."""

    @property
    def t(self) -> float:
        return self.ends[-1] if self.ends else 0.0
