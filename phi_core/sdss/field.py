"""Fields, their files' places in the archive, and the object ids that name them."""

from pathlib import Path
from typing import NamedTuple

BANDS = "ugriz"
RERUN = 301
FRAME_SHAPE = (1489, 2048)
PIXEL_SCALE = 0.396
DEFAULT_ROOT = "https://data.sdss.org/sas/dr17/eboss"
DEFAULT_SKYSERVER = "https://skyserver.sdss.org/dr17/SkyServerWS/SearchTools/SqlSearch"
PRESET_QUERIES = {name: Path(__file__).parent / f"queries/{name}.sql" for name in ("argyle2018", "kelly2004")}
FRAMES_FOLDER = f"photoObj/frames/{RERUN}"


class Field(NamedTuple):
    """One field of the imaging survey. The methods give its files' paths below the archive's root."""

    run: int
    camcol: int
    field: int

    def __str__(self) -> str:
        return f"{self.run}-{self.camcol}-{self.field}"

    def frame(self, band: str) -> str:
        return f"{FRAMES_FOLDER}/{self.run}/{self.camcol}/frame-{band}-{self._name()}.fits.bz2"

    def psfield(self) -> str:
        return f"{self._reductions()}/psField-{self._name()}.fit"

    def fpm(self, band: str) -> str:
        return f"{self._reductions()}/fpM-{self._name(band)}.fit.gz"

    def files(self, band: str) -> tuple[str, str, str]:
        """What a stamp is made from: the frame, which must exist, and the psField and fpM, which may."""
        return self.frame(band), self.psfield(), self.fpm(band)

    def photoobj(self) -> str:
        return f"photoObj/{RERUN}/{self.run}/{self.camcol}/photoObj-{self._name()}.fits"

    def _name(self, band: str = "") -> str:
        return f"{self.run:06d}-{band}{self.camcol}-{self.field:04d}"

    def _reductions(self) -> str:
        return f"photo/redux/{RERUN}/{self.run}/objcs/{self.camcol}"


def decode_objid(objid: str) -> Field | None:
    """The field that an objID of any data release encodes, or None if the text is no objID."""
    if not (objid.isascii() and objid.isdigit() and len(objid) in (18, 19)):
        return None
    bits = int(objid)
    field = Field(bits >> 32 & 0xFFFF, bits >> 29 & 0x7, bits >> 16 & 0xFFF)
    known_reduction = bits >> 48 == 2 << 11 | RERUN or (bits >> 59 < 2 and 0 < bits >> 48 & 0x7FF < 700)
    return field if known_reduction and field.run > 0 and 1 <= field.camcol <= 6 else None


def is_current(objid: str) -> bool:
    """Whether an objID is from DR8 or later. Earlier releases numbered the same galaxies differently."""
    return int(objid) >> 59 == 2
