"""A spectral solver for flow past the open cylinder. It makes references and edge data, never a job's answer."""

from attn_pinn.solver.classical.records import WINDOW, histories, wake, wake_window

__all__ = ["WINDOW", "histories", "wake", "wake_window"]
