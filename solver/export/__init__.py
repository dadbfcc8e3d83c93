"""A model's fields on a grid: fields.nc, and the formats and pictures that are made from it."""

from solver.export.fields import Fields, open_fields
from solver.export.formats import FORMATS, write_picture
from solver.export.sampling import write_fields

__all__ = ["FORMATS", "Fields", "open_fields", "write_fields", "write_picture"]
