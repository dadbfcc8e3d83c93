"""What the `auto` recipe gives the network beyond the paper's method."""

from typing import NamedTuple

import numpy as np

from attn_pinn.solver.dense.bodies import cores_of
from attn_pinn.solver.dense.corners import Corner, corners_of
from attn_pinn.solver.dense.curl import Curl
from attn_pinn.solver.dense.stream import STREAM, Stream, stream_of
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.types import Array

NO_CORES = np.empty((0, 3))


class Aids(NamedTuple):
    corners: tuple[Corner, ...] = ()
    stream: Stream | None = None
    cores: Array = NO_CORES
    """Of the bodies that get coordinates of their own."""

    @classmethod
    def for_flow(cls, flow: Flow) -> "Aids":
        """A fit gets none: its data need not conserve mass in the plane, nor show a corner as it is stated."""
        return cls() if flow.observations else cls(tuple(corners_of(flow)), stream_of(flow), cores_of(flow))

    @property
    def curl(self) -> Curl | None:
        return self.stream.curl if self.stream else None

    def outputs(self, flow: Flow) -> tuple[str, ...]:
        """Of the network."""
        return (*flow.equations.fields, STREAM) if self.stream else flow.equations.fields
