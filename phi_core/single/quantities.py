"""One parameter of a GALFIT or Imfit file, converted to and from ours."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phi_core.models.components import Component, Values
from phi_core.single import sources
from phi_core.single.sources import Parameter

_INTENSITIES = (sources.CENTRAL_INTENSITY, sources.EFFECTIVE_INTENSITY)


@dataclass(frozen=True)
class Quantity:
    """`name` is ours. `shift` is the stamp's origin for a position, and the zero point for a magnitude."""

    parameter: Parameter
    name: str
    component: Component | None = None
    shift: float = 0.0

    @property
    def is_intensity(self) -> bool:
        """Whether it also depends on the component's size and shape."""
        return self.parameter.scale in _INTENSITIES

    def ours(self, theirs: Any, values: Values) -> Any:
        """Our parameter, when theirs has this value and our others have `values`."""
        scale = self.parameter.scale
        if self.is_intensity:
            return theirs / self.theirs({**values, self.name: 1.0})
        if scale is sources.MAGNITUDE:
            return 10 ** (0.4 * np.clip(self.shift - theirs, -75, 75))
        return scale.slope * theirs + scale.offset - self.shift

    def theirs(self, values: Values) -> Any:
        scale = self.parameter.scale
        if self.component and self.is_intensity:
            at_centre = scale is sources.CENTRAL_INTENSITY
            return self.component.intensity(
                values, 0.0 if at_centre else self.component.half_light_radius(values)
            )
        if scale is sources.MAGNITUDE:
            return self.shift - 2.5 * np.log10(values[self.name])
        value = (values[self.name] + self.shift - scale.offset) / scale.slope
        if scale is sources.PA:  # on the same turn as the file has it
            return value - 180 * np.round((value - self.parameter.start) / 180)
        return value
