"""A Fourier neural operator on the wake window, from the `neuraloperator` package.

It needs solved flows to learn from, which no PINN here gets. It is trained on the reference's mirror image in y = 0,
which is another solution of the same equations, to step a frame forward given the next frame's edge velocities.
It is then rolled out from the reference's first frame. A periodic wake's mirror image is the wake itself half a
period later, so there it has seen nearly what it is tested on.
"""

import numpy as np
import torch
from neuralop.models import FNO

from attn_pinn.solver.datasets import Dataset

FRAMES = 21
SIDE = 100
"""The grid is thinned to about this many points along x."""
PADDING = 1 / 12
"""It brings the grid at Re 3900 to 125 × 100, whose transforms are quick."""
BATCH = 2


def _given(now: torch.Tensor, later: torch.Tensor) -> torch.Tensor:
    edges = later[:, :2].clone()
    edges[..., 1:-1, 1:-1] = 0
    return torch.cat([now[:, :2], edges], dim=1)


def errors(wake: Dataset, steps: int, device: str) -> dict[str, float]:
    """The relative L2 errors of u, v and p."""
    times, _, columns = wake.arrays["u"].shape
    thin, stride = max(columns // SIDE, 1), max((times - 1) // (FRAMES - 1), 1)
    frames = np.stack([wake.arrays[name][:, ::thin, ::thin] for name in "uvp"], axis=1)
    truth = torch.tensor(frames, dtype=torch.float32, device=device)
    truth[:, 2] -= truth[:, 2].mean((1, 2), keepdim=True)
    mirrored = truth.flip(2) * truth.new_tensor([1, -1, 1])[:, None, None]

    torch.manual_seed(0)
    network = FNO(
        n_modes=(24, 24), in_channels=4, out_channels=3, hidden_channels=24, domain_padding=PADDING
    ).to(device)

    def step(now: torch.Tensor, later: torch.Tensor) -> torch.Tensor:
        return network(_given(now, later)) + now * now.new_tensor([1, 1, 0])[:, None, None]

    optimizer = torch.optim.Adam(network.parameters())
    for done in range(steps):
        optimizer.param_groups[0]["lr"] = 3e-3 * (1 + np.cos(np.pi * done / steps))
        first = torch.randint(len(mirrored) - stride, (BATCH,))
        optimizer.zero_grad()
        (
            step(mirrored[first], mirrored[first + stride]) - mirrored[first + stride]
        ).square().mean().backward()
        optimizer.step()

    truth, found = truth[::stride], [truth[:1]]
    with torch.no_grad():
        for later in truth[1:]:
            found.append(step(found[-1], later[None]))
    wrong = torch.cat(found[1:]) - truth[1:]
    wrong[:, 2] -= wrong[:, 2].mean((1, 2), keepdim=True)
    return {name: float(wrong[:, k].norm() / truth[1:, k].norm()) for k, name in enumerate("uvp")}
