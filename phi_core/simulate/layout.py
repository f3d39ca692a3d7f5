"""Where mock galaxies go: which field, and which cell of its frame."""

from phi_core.sdss.field import FRAME_SHAPE, Field

CELL = 372  # pixels; the largest galaxy's stamp fits in one
_COLUMNS, _ROWS = 5, 4
_FIELDS_IN_RUN = 500
_FIRST_RUN = 9000  # beyond every real run


def mock_fields(galaxies: int) -> list[Field]:
    """The field of each of this many galaxies, shared evenly between as few fields as will hold them."""
    count = -(-galaxies // (_COLUMNS * _ROWS))
    places = (divmod(index * count // galaxies, _FIELDS_IN_RUN) for index in range(galaxies))
    return [Field(_FIRST_RUN + run, 3, 11 + field) for run, field in places]


def frame_shape(galaxies: int) -> tuple[int, int]:
    """A real frame's shape, or for a handful of galaxies just the row of cells that they need."""
    return FRAME_SHAPE if galaxies > _COLUMNS else (CELL, CELL * max(galaxies, 2))


def cell_centre(index: int) -> tuple[float, float]:
    row, column = divmod(index, _COLUMNS)
    return (column + 0.5) * CELL, (row + 0.5) * CELL
