"""Coefficients on a mesh that follow a flow which is given otherwise."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from attn_pinn.solver.patches.basis import Basis, terms, triangle_rule
from attn_pinn.solver.patches.fields.triangles import TrianglePatches
from attn_pinn.solver.patches.fields.window import Window
from attn_pinn.solver.patches.meshing.mesh import Mesh
from attn_pinn.solver.runtime.types import Array


@lru_cache(16)
def _fitting(basis: Basis, order: int) -> tuple[Array, Array]:
    """Points in a patch, and the matrix from values there to the coefficients up to this order."""
    local, weight = triangle_rule(order + 1)
    root, matrix = np.sqrt(weight), np.zeros((len(local), basis.count))
    matrix[:, : terms(order)] = (
        np.linalg.pinv(root[:, None] * basis.at(local)[0, :, : terms(order)]) * root
    ).T
    return local, matrix


def fitted(mesh: Mesh, basis: Basis, values: Callable[[Array], Array]) -> Array:
    """(times, patches, fields, features), from a function of points (n, 2) that gives (fields, times, n)."""
    local, matrix = _fitting(basis, basis.order)
    given = values(mesh.mapped(local)[0].reshape(2, -1).T)
    return (given.reshape(*given.shape[:2], len(mesh), -1) @ matrix).transpose(1, 2, 0, 3)


def fitted_fields(
    mesh: Mesh, basis: Basis, fields: Sequence[str], values: Callable[[Array], dict[str, Array]]
) -> Array:
    """(patches, fields, features) at one time. A field that `values` does not give is zero."""

    def stacked(xy: Array) -> Array:
        known = values(xy)
        return np.array([known.get(name, np.zeros(len(xy))) for name in fields])[:, None]

    return fitted(mesh, basis, stacked)[0]


def carried(window: Window, mesh: Mesh, basis: Basis) -> Array:
    """A window's coefficients on another mesh, or in another basis. Patches that both meshes have keep their flow."""
    old = window.patches
    assert isinstance(old, TrianglePatches)
    local, matrix = _fitting(basis, min(basis.order, old.basis.order))
    if mesh is old.mesh:
        source = np.arange(len(mesh))
    else:
        source = old.mesh.locate(mesh.mapped(np.full((1, 2), 1 / 3))[0, :, :, 0].T)[0]
    coefficients = window.coefficients[:, source]
    if basis is not old.basis:
        coefficients = coefficients @ (old.basis.at(local)[0].T @ matrix)
    [new] = np.nonzero((old.mesh.corners[source] != mesh.corners).any((1, 2)))
    if len(new):
        xy = mesh.mapped(local)[0][:, new].reshape(2, -1).T
        located = old.mesh.locate(xy, np.repeat(source[new], len(local)))
        given = window.at(*located, window.times[:, None], old.fields)
        coefficients[:, new] = (given.reshape(*given.shape[:2], len(new), -1) @ matrix).transpose(1, 2, 0, 3)
    return coefficients
