"""What is measured of a trained flow: the contents of metrics.json."""

from solver.metrics.cost import cost
from solver.metrics.report import measure

__all__ = ["cost", "measure"]
