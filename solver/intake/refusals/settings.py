"""What to write and how to train must suit the flow."""

import numpy as np

from attn_pinn.solver.intake.refusals import Faults
from attn_pinn.solver.physics.geometry import Geometry
from attn_pinn.solver.spec.boundaries import Axis
from attn_pinn.solver.spec.output import MAX_GRID_POINTS
from attn_pinn.solver.spec.problem import Problem
from attn_pinn.solver.spec.schema import suggest
from attn_pinn.solver.spec.spec import Spec


def output(spec: Spec, geometry: Geometry) -> Faults:
    wanted, domain = spec.output, spec.problem.domain
    if (points := np.prod(wanted.shape(domain))) > MAX_GRID_POINTS:
        yield (), f"nx × ny × nt is {points:,}; keep it within {MAX_GRID_POINTS:,}"
    for index, probe in enumerate(wanted.probes):
        if not geometry.contains(geometry.to_scaled(np.array([probe.x, probe.y]))):
            yield (
                ("probes", index),
                "the point is outside the domain or inside an obstacle; move it into the fluid",
            )
    walls = [
        edge for edge in geometry.edges if edge.condition.sets_flux and not isinstance(edge.condition, Axis)
    ]
    known = dict.fromkeys(
        [*geometry.obstacles, *(name for edge in walls for name in (edge.name, edge.label))]
    )
    for index, name in enumerate(wanted.surfaces):
        if name not in known:
            mend = suggest(name, known) if known else "the domain has none"
            yield ("surfaces", index), f"no obstacle or wall has this name; {mend}"
    if wanted.statistics:
        low, high = wanted.statistics.range
        if not domain.t or low < domain.t[0] or high > domain.t[1]:
            yield ("statistics",), "statistics need an unsteady flow, and a range within domain.t"


def _beyond_dense(problem: Problem) -> str | None:
    if any(condition.is_guess for _, condition in problem.conditions()):
        return "a boundary that is a guess"
    return "`averaged`" if problem.is_averaged else None


def training(spec: Spec) -> Faults:
    wants = {network: spec.training.needs(network) for network in ("patches", "dense")}
    if spec.problem.observations and spec.problem.domain.t:
        wants["dense"].append("observations")
    if spec.training.network == "fit" and not spec.problem.observations:
        yield ("network",), "fit needs observations; add them, or leave the network out"
    if spec.training.network == "fit" and (own := spec.training.needs("dense")):
        yield (own[0],), f"{own[0]} asks for the dense network; remove it, or the network"
    if (spec.training.time_windows or 1) > 1 and (spec.problem.observations or not spec.problem.domain.t):
        yield (
            ("time_windows",),
            "only an unsteady flow without observations is trained in windows; leave it out",
        )
    if wants["dense"] and (beyond := _beyond_dense(spec.problem)):
        yield (), f"{beyond} needs a steady flow, and none of the dense network's settings; remove either"
    if isinstance(spec.problem.fluid.kinematic_viscosity, str) and wants["dense"]:
        dense = wants["dense"][0]
        yield (
            (dense,),
            f"{dense} asks for the dense network, which takes no formula for the viscosity; remove either",
        )
    if wants["patches"] and wants["dense"]:
        patches, dense = wants["patches"][0], wants["dense"][0]
        yield (patches,), f"{patches} asks for the patch network and {dense} for the dense one; remove either"
