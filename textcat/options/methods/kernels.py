"""The options of every method that compares texts through a kernel."""

from typing import Annotated, Literal

from pydantic import Field

from textcat.errors import OptionError
from textcat.options.group import Group

LARGEST_GAMMA, HIGHEST_DEGREE = 10.0, 8  # (γ + 1)^degree has to stay well within float32

KernelName = Annotated[
    Literal["linear", "polynomial", "rbf"],
    Field(description="How texts are compared: x·y, (γ x·y + 1)^degree or exp(−γ‖x − y‖²)."),
]
Gamma = Annotated[
    float, Field(ge=1e-3, le=LARGEST_GAMMA, description="γ in the kernel. Larger is more local.")
]
Degree = Annotated[
    int, Field(ge=1, le=HIGHEST_DEGREE, description="The power of the polynomial kernel.")
]


def check_kernel(options: Group) -> None:
    """Refuse a `gamma` or `degree` that the `kernel` would ignore, unless it is the default."""
    values, fields = options.model_dump(), type(options).model_fields
    for name, takers in ("gamma", ("rbf", "polynomial")), ("degree", ("polynomial",)):
        if values["kernel"] not in takers and values[name] != fields[name].default:
            raise OptionError(
                f"kernel={values['kernel']!r} has no {name}. "
                f"Leave {name} out, or use kernel={takers[0]!r}."
            )
