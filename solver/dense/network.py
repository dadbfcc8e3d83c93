"""The tanh network from (x, y, t) to the flow's fields, with its derivatives carried along as channels."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from attn_pinn.solver.dense.axis import make_odd, make_odd_back
from attn_pinn.solver.dense.channels import CHANNELS, EAGER, Pointwise
from attn_pinn.solver.dense.corners import Corner, add_flow
from attn_pinn.solver.dense.curl import POINTS, Curl, stencil
from attn_pinn.solver.dense.embedding import Embedding
from attn_pinn.solver.equations.state import FLOW, VELOCITY, State
from attn_pinn.solver.physics.flow import Flow
from attn_pinn.solver.runtime.products import product
from attn_pinn.solver.runtime.types import Array, Packed

BLOCK_BYTES = 1_400_000
"""Of one layer's output for one block of points, so that a CPU works on it within its cache."""
GPU_BLOCK_BYTES = 1 << 28
"""The same on a GPU, where only the memory limits it: a step keeps every layer's output."""
LEAST_BLOCK_POINTS = 256
"""With fewer, the calls cost more than the cache saves."""


class DenseNetwork:
    """All unknowns lie in the flat vector `theta`.

    It is cut into `groups`, each a stack of matrices of one shape: the first layer, the hidden ones, the last one
    and the logarithm of the viscosity. A layer's last column is its bias.
    """

    levels_pressure: ClassVar[bool] = False

    def __init__(
        self,
        embedding: Embedding,
        fields: Sequence[str],
        layers: int,
        width: int,
        theta: Tensor | None = None,
        corners: Sequence[Corner] = (),
        curl: Curl | None = None,
    ) -> None:
        self.fields, self.layers, self.width, self.curl = tuple(fields), layers, width, curl
        self.copies = POINTS if curl else 1
        """The places at which the layers are evaluated for each point."""
        shapes = [
            (1, width, len(embedding.waves) + 1),
            (layers - 1, width, width + 1),
            (1, len(fields) - len(VELOCITY) * bool(curl), width + 1),
            (1, 1, 1),
        ]
        self.shapes = [shape for shape in shapes if shape[0]]
        size = sum(map(math.prod, self.shapes))
        self.theta = torch.zeros(size, dtype=torch.float64) if theta is None else theta
        self.embedding = embedding.to(self.theta)
        self.corners = tuple(corners)
        self.pointwise = EAGER
        self.weights_and_biases = self.by_layer(self.theta)

    def groups(self, flat: Tensor) -> list[Tensor]:
        """Views of a vector that is laid out like `theta`."""
        parts = flat.split([math.prod(shape) for shape in self.shapes])
        return [part.view(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def matrices(self, flat: Tensor) -> list[Tensor]:
        return [matrix for group in self.groups(flat)[:-1] for matrix in group]

    def by_layer(self, flat: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Views of each layer's weights and of its bias."""
        return [(matrix[:, :-1], matrix[:, -1]) for matrix in self.matrices(flat)]

    def with_theta(self, theta: Tensor) -> "DenseNetwork":
        """This architecture with other unknowns, on their device and in their precision."""
        return DenseNetwork(
            self.embedding, self.fields, self.layers, self.width, theta, self.corners, self.curl
        )

    def initialise(self, rng: np.random.Generator) -> None:
        """Glorot's normal weights and zero biases."""
        for weight, _ in self.weights_and_biases:
            weight.copy_(torch.from_numpy(rng.normal(0, math.sqrt(2 / sum(weight.shape)), weight.shape)))

    def delay(self, time: float) -> None:
        """Count time from `time` on."""
        self.embedding.delay(self.matrices(self.theta)[0], time)

    @property
    def viscosity(self) -> Tensor:
        return self.theta[-1].exp()

    def blocks(self, points: int, derivatives: bool) -> list[slice]:
        """Nearly equal blocks that cover the points."""
        room = BLOCK_BYTES * torch.get_num_threads() if self.theta.is_cpu else GPU_BLOCK_BYTES
        each = self.width * self.theta.element_size() * (self.embedding.channels if derivatives else 1)
        count = math.ceil(points * self.copies / max(room // each, LEAST_BLOCK_POINTS))
        return [slice(points * k // count, points * (k + 1) // count) for k in range(count)]

    def passes(self) -> "Passes":
        return Passes(self)

    def values(self, xy: Array, t: Array, names: Sequence[str]) -> Array:
        shape = np.broadcast_shapes(np.shape(t), (len(xy),))
        xyt = torch.from_numpy(
            np.stack([np.broadcast_to(a, shape).ravel() for a in (*xy.T, t)], dtype=np.float64)
        )
        passes = self.with_theta(self.theta.to(xyt)).passes()
        out = xyt.new_empty(len(self.fields), self.embedding.channels, xyt.shape[1])
        for block in passes.network.blocks(xyt.shape[1], derivatives=True):
            out[..., block] = passes.forward(xyt[:, block], derivatives=True)[-1]
        return as_state(out, self.fields).stack(names).reshape(len(names), *shape)

    def pack(self) -> Packed:
        waves, straight, steady, axis, cores = self.embedding
        sizes = {"layers": self.layers, "width": self.width, "straight": straight, "steady": steady}
        return {
            "kind": "dense",
            "fields": list(self.fields),
            "axis": axis,
            "corners": self.corners,
            "curl": self.curl,
            "cores": cores.tolist(),
            **sizes,
        }, {
            "theta": self.theta.cpu().numpy().copy(),
            "waves": waves.cpu().numpy(),
        }


def unpack(
    description: dict[str, Any], arrays: Mapping[str, NDArray[Any]], flow: Flow | None = None
) -> DenseNetwork:
    """The network that `pack` described. This kind needs nothing from its flow."""
    waves, axis = torch.tensor(arrays["waves"]), description.get("axis", False)
    cores = waves.new_tensor(description.get("cores", [])).view(-1, 3)
    embedding = Embedding(waves, description["straight"], description["steady"], axis, cores)
    fields, theta = description.get("fields", FLOW), torch.tensor(arrays["theta"])
    corners = [Corner(*corner) for corner in description.get("corners", ())]
    curl = Curl(*description["curl"]) if description.get("curl") else None
    return DenseNetwork(embedding, fields, description["layers"], description["width"], theta, corners, curl)


def as_state(out: Tensor, fields: Sequence[str]) -> State:
    """Names for the output (fields, channels, points). A steady flow has no channel for its rates, which are zero."""
    steady = out.shape[1] < len(CHANNELS)
    names = [c + channel for c in fields for channel in CHANNELS if not (steady and channel == "_t")]
    state = State(zip(names, out.flatten(0, 1).unbind(), strict=True))
    if steady:
        state.update(dict.fromkeys((f"{c}_t" for c in fields), out.new_zeros(out.shape[2])))
    return state


class Passes:
    """Forward and backward passes at the network's present weights, which are laid out once for all blocks."""

    def __init__(self, network: DenseNetwork) -> None:
        self.network = network
        self.weights = [weight.contiguous() for weight, _ in network.weights_and_biases]
        self.biases = [bias.contiguous() for _, bias in network.weights_and_biases]

    def _pointwise(self, outputs: list[Tensor]) -> Pointwise:
        """On values alone a step is one or two operations, which take less time than a call of compiled code."""
        return EAGER if outputs[0].shape[1] == 1 else self.network.pointwise

    def forward(self, xyt: Tensor, derivatives: bool) -> list[Tensor]:
        """The features, then each layer's output. The last is the fields."""
        curl = self.network.curl
        outputs = [self.network.embedding.features(stencil(xyt) if curl else xyt, derivatives)]
        for weight, bias in zip(self.weights[:-1], self.biases, strict=False):
            outputs.append(self._pointwise(outputs).forward(_apply(weight, outputs[-1]), bias))
        out = _apply(self.weights[-1], outputs[-1])
        out[:, 0].add_(self.biases[-1][:, None])
        if curl:
            out = curl.forward(out)
        if self.network.embedding.axis:
            make_odd(out[1], xyt[1])
        for corner in self.network.corners:
            add_flow(corner, out, xyt)
        return [*outputs, out]

    def backward(
        self, xyt: Tensor, outputs: list[Tensor], gradient: Tensor
    ) -> Iterator[tuple[int, Tensor, Tensor]]:
        """From the gradient by the last output: each layer's number, the gradient by its product, and its input."""
        if self.network.embedding.axis:
            make_odd_back(gradient[1], xyt[1])
        if self.network.curl:
            gradient = self.network.curl.backward(gradient)
        for layer in reversed(range(len(self.weights))):
            yield layer, gradient, outputs[layer]
            if layer:
                gradient = self._pointwise(outputs).backward(
                    outputs[layer], _apply(self.weights[layer].T, gradient)
                )


def _apply(weight: Tensor, channels: Tensor) -> Tensor:
    # Detached, the result is not a view, whose base the compiled steps would have to check and specialise on.
    return product(weight, channels.flatten(1)).view(-1, *channels.shape[1:]).detach()
