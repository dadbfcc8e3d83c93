"""The network with which training begins."""

import math

import numpy as np
import torch

from attn_pinn.solver.dense.aids import Aids
from attn_pinn.solver.dense.embedding import Embedding
from attn_pinn.solver.dense.loss import Batch, Loss
from attn_pinn.solver.dense.network import DenseNetwork
from attn_pinn.solver.dense.optimizers.soap import Soap
from attn_pinn.solver.dense.settings import Settings
from attn_pinn.solver.dense.span import Span
from attn_pinn.solver.dense.terms import DATA, Values
from attn_pinn.solver.physics.solved import Solved
from attn_pinn.solver.runtime.control import Control

IMITATION_STEPS, IMITATION_WARM_UP = 400, 20
"""Enough to come within a few per cent, which training then improves on."""
IMITATION_POINTS = (16, 1024)
"""So many batches of so many points."""
IMITATION_RATE = 1e-2
"""SOAP's usual rate, whatever the job's own optimiser takes."""
IMITATION_SHARE = 0.2
"""The most of the budget that is spent on it."""
WINDOWS_IN_RANGE = 8


def fresh_network(span: Span, aids: Aids, settings: Settings) -> DenseNetwork:
    flow, rng = span.flow, np.random.default_rng(settings.seed)
    # A network that sees its window as a small part of its range of time can start the next one well.
    duration = min(flow.duration, WINDOWS_IN_RANGE * span.length)
    embedding = Embedding.for_flow(flow, duration, settings.fourier_features, settings.fourier_scale, rng)
    network = DenseNetwork(
        embedding.round_bodies(aids.cores, rng),
        aids.outputs(flow),
        settings.layers,
        settings.width,
        corners=aids.corners,
        curl=aids.curl,
    )
    network.initialise(rng)
    network.theta[-1] = math.log(flow.viscosity)
    return network.with_theta(network.theta.to(settings.device, getattr(torch, settings.precision)))


def start_from(network: DenseNetwork, earlier: Solved, span: Span, control: Control) -> None:
    """Take the earlier model's weights if it is built alike, and otherwise fit the fields that the two share.

    Both are in scaled units, so the same flow at another speed or size is a good start as it stands.
    """
    flow, other = span.flow, earlier.network
    if isinstance(other, DenseNetwork) and _alike(network, other):
        network.theta[:-1] = other.theta[:-1]
        if flow.viscosity_is_unknown:
            network.theta[-1] = other.theta[-1]
        return
    count, rng = math.prod(IMITATION_POINTS), np.random.default_rng(0)
    xy, t = flow.geometry.sample(count, rng), span.times(count, rng)
    shared = [c for c in flow.equations.fields if c in earlier.flow.equations.fields]
    state = earlier.state(xy, np.minimum(t, earlier.end), shared)
    # A scalar that is new starts from zero, the middle of its range.
    values = np.column_stack([state.get(c, np.zeros(len(t))) for c in flow.equations.fields])
    known = earlier.flow.geometry.contains(xy) & np.isfinite(values).all(1)
    tables = (
        torch.from_numpy(Values.table(xy, t, values)[:, known])
        .to(network.theta)
        .split(IMITATION_POINTS[1], 1)
    )
    optimizer, term = Soap(Loss(network)), Values(DATA, len(flow.equations.fields))
    for step in range(IMITATION_STEPS if known.any() else 0):
        if control.stop((1 - IMITATION_SHARE) * control.max_seconds if control.has_budget else 0):
            break
        table = tables[step % len(tables)]
        rate = IMITATION_RATE * min(step / IMITATION_WARM_UP, 1 - step / IMITATION_STEPS)
        optimizer.step([Batch(term, table, torch.ones_like(table[3:]))], table.new_tensor(rate))
        optimizer.tend(step + 1)


def _alike(network: DenseNetwork, other: DenseNetwork) -> bool:
    waves = network.embedding.waves.cpu().float(), other.embedding.waves.float()
    ours, theirs = (
        (
            each.fields,
            each.shapes,
            each.embedding.waves.shape,
            each.embedding.axis,
            [corner[:2] for corner in each.corners],
        )
        for each in (network, other)
    )
    return ours == theirs and torch.allclose(*waves)
