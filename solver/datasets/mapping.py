"""What a user says about a file that the file does not say itself."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StringConstraints, model_validator

Text = Annotated[str, StringConstraints(max_length=200)]
Positive = Annotated[float, Field(gt=0)]
ColumnKey = Annotated[StrictInt, Field(ge=1)] | Text
Direction = Literal["up", "down"]


class _Entries(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _suggest_names(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                names = get_close_matches(str(key), cls.model_fields, n=1) or cls.model_fields
                raise ValueError(f"unknown entry {key!r}; did you mean {' or '.join(map(repr, names))}?")
        return data


class Columns(_Entries):
    """The column or array that holds each quantity: its name, its number from 1, or null for none."""

    x: ColumnKey | None = None
    y: ColumnKey | None = None
    t: ColumnKey | None = None
    u: ColumnKey | None = None
    v: ColumnKey | None = None
    p: ColumnKey | None = None
    vorticity: ColumnKey | None = None
    valid: ColumnKey | None = Field(None, description="Rows are kept where this is positive.")
    invalid: ColumnKey | None = Field(None, description="Rows are kept where this is zero.")


class Constants(_Entries):
    """Quantities that are the same in every row and have no column, in the units of the result."""

    x: float | None = None
    y: float | None = None
    t: float | None = None
    u: float | None = None
    v: float | None = None


class Units(_Entries):
    """The units of the file's numbers, in place of any that it states. "1" leaves numbers as they are."""

    length: Text | None = None
    time: Text | None = None
    velocity: Text | None = None
    pressure: Text | None = None


class Mapping(_Entries):
    """What a file does not say. Every entry is optional."""

    columns: Columns = Columns()
    constants: Constants = Constants()
    units: Units = Units()
    pixel_size: Positive | None = Field(None, description="Metres a pixel.")
    frame_interval: Positive | None = Field(None, description="Seconds between the two images of a PIV pair.")
    origin: tuple[float, float] | None = Field(None, description="The point of the file that becomes (0, 0).")
    y_direction: Direction = Field("up", description="Which way the file's y grows. The result's grows up.")
    v_direction: Direction | None = Field(None, description="Which way positive v points, if not along y.")
    time_step: Positive | None = Field(
        None, description="The time from one file or frame number to the next."
    )
    times: list[float] | None = Field(None, description="The time of each file, in the order they are given.")
    zero_vectors: Literal["keep", "drop"] | None = Field(
        None, description="Whether u = v = 0 means no value."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark of a text file.")
    array: Text | None = Field(None, description="The matrix of a MATLAB or npz file that holds the table.")
    axes: list[Literal["t", "y", "x"]] | None = Field(None, description="The order of the axes of u and v.")

    @model_validator(mode="after")
    def _one_clock(self) -> Self:
        if self.times is not None and self.time_step is not None:
            raise ValueError("give times or time_step, not both")
        return self
