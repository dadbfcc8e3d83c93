"""One whole training step: drawing points, weighting them, the gradient, and the updates of network and weighting."""

import numpy as np
import torch
from torch import Tensor, nn

from attn_pinn.solver.dense.loss import Batch
from attn_pinn.solver.dense.optimizers import Optimizer
from attn_pinn.solver.dense.pools import Pool
from attn_pinn.solver.dense.terms import MOMENTUM, Interior
from attn_pinn.solver.weighting import TERMS, Weighting


class Stepper(nn.Module):
    """Holds everything that a step reads or changes, so that its `state_dict` is the numerical checkpoint.

    A step takes its number and its learning rate from tensors, and never waits for the device.
    """

    theta: Tensor
    factors: Tensor

    def __init__(
        self,
        optimizer: Optimizer,
        weighting: Weighting,
        pools: list[Pool],
        factors: list[float],
        moves_points: bool,
    ) -> None:
        super().__init__()
        self.optimizer, self.loss = optimizer, optimizer.loss
        weighting.to(optimizer.theta.device)
        self.weigh, self.weighting = weighting, nn.Module()
        """The weighting, and the module through which its tensors enter `state_dict`."""
        for name, tensor in weighting.state().items():
            self.weighting.register_buffer(name, tensor)
        self.pools, self.kept = pools, nn.ModuleList(pools)
        self.register_buffer("theta", optimizer.theta)
        self.register_buffer("factors", self.theta.new_tensor(factors))
        self.step = torch.zeros(1, dtype=torch.int64, device=self.theta.device)
        self.rate = self.theta.new_zeros(())
        self.part_of_row = torch.eye(len(TERMS)).to(self.theta)[:, torch.cat([pool.parts for pool in pools])]
        self.transported = pools[0].term.parts.count(MOMENTUM)
        """The leading rows of the equations, which the weighting acts on."""
        self.weighs_points = weighting.pointwise and not moves_points
        self.moves_points = weighting.pointwise and moves_points

    def shuffle(self, rng: np.random.Generator) -> None:
        """Draw the points of the next round."""
        interior, *others = self.pools
        attention = None
        if self.moves_points:
            attention = self.weigh(Interior.places(interior.table)).cpu().double().numpy()
        interior.shuffle(rng, attention)
        for pool in others:
            pool.shuffle(rng)

    def batches(self, factors: Tensor) -> list[Batch]:
        """This step's points, weighted with these factors of the loss's parts."""
        batches = [pool.draw(self.step, factors) for pool in self.pools]
        if self.weighs_points:
            batches[0].weights[: self.transported].mul_(self.weigh(Interior.places(batches[0].table)))
        return batches

    def forward(self, learn: bool) -> Tensor:
        """Take the step, and give each part of the loss from before it, without its factor."""
        factors = self.factors * self.weigh.factors
        batches = self.batches(factors)
        residuals = self.optimizer.step(batches, self.rate)
        if learn:
            self.weigh.learn(Interior.places(batches[0].table), residuals[0][: self.transported].T)
        return self.parts(batches, residuals) / factors

    def parts(self, batches: list[Batch], residuals: list[Tensor]) -> Tensor:
        """Each of TERMS as these batches weight it. They are one of each pool, and the last pools may be left out."""
        rows = torch.cat([(b.weights * r * r).sum(1) for b, r in zip(batches, residuals, strict=True)])
        return self.part_of_row[:, : len(rows)] @ rows

    def balance(self) -> None:
        """Show the weighting how long each part's gradient is."""
        alone = torch.diag(self.factors)
        gradients = (self.loss.gradient(self.batches(factors))[0] for factors in alone)
        self.weigh.balance(torch.stack([torch.linalg.vector_norm(gradient) for gradient in gradients]))
