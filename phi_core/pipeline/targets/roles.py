"""The columns that PHI uses, and the names under which tables hold them."""

import re
from collections.abc import Iterable

from phi_core.errors import InputError

FITS_NAME = re.compile(r"\.(?:fits?|fts)(?:\.(?:gz|bz2|fz))?(?:\[[^\]]*\])?$", re.IGNORECASE)

# Best first. Names are compared without case, punctuation or a unit in brackets.
ALIASES = {
    "id": (
        "id",
        "galaxyid",
        "targetid",
        "sourceid",
        "name",
        "galaxy",
        "object",
        "objectid",
        "objname",
        "target",
    ),
    "objid": ("objid", "bestobjid", "sdssobjid", "dr8objid", "dr7objid"),
    "ra": ("ra", "radeg", "raj2000", "raicrs", "ra2000", "alphaj2000", "rightascension"),
    "dec": (
        *("dec", "decdeg", "dej2000", "decj2000", "deicrs", "decicrs", "dec2000", "deltaj2000"),
        *("declination", "decl", "dedeg", "de"),
    ),
    "redshift": ("redshift", "zspec", "specz", "zsp", "zhelio", "z"),
    "run": ("run",),
    "camcol": ("camcol",),
    "field": ("field",),
    "image": ("image", "file", "filename", "path"),
    "psf": ("psf",),
    "psf_fwhm": ("psffwhm",),
    "sigma": ("sigma",),
    "variance": ("variance",),
    "mask": ("mask",),
    "auto_mask": ("automask",),
    "zeropoint": ("zeropoint", "zp", "magzp"),
    "pixel_scale": ("pixelscale", "pixscale"),
    "gain": ("gain",),
    "x": ("x",),
    "y": ("y",),
    "stamp_size": ("stampsize",),
    "priors": ("priors",),
}
_ROLES = {alias: role for role, aliases in ALIASES.items() for alias in aliases}


def plain(name: str) -> str:
    return re.sub(r"[(\[].*[)\]]|[\W_]", "", name.lower())


def role_of(name: str) -> str | None:
    return _ROLES.get(plain(name))


def assign_roles(names: Iterable[str]) -> dict[str, str]:
    """By role, the column that plays it."""
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(plain(name), []).append(name)
    roles = {}
    for role, aliases in ALIASES.items():
        if matches := next((spellings[alias] for alias in aliases if alias in spellings), None):
            # VizieR adds _RAJ2000 beside a catalogue's own RAJ2000.
            own = [name for name in matches if not name.startswith("_")] or matches
            if len(own) > 1:
                raise InputError(f"columns {own[0]!r} and {own[1]!r} could both be the {role}: rename one")
            roles[role] = own[0]
    return roles
