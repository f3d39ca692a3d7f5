"""Which field holds a position best, from SkyServer's detections or from the frames themselves."""

import bz2
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.io import fits
from scipy.spatial import KDTree

from phi_core.arrays import Array
from phi_core.imaging.headers import celestial_wcs
from phi_core.sdss.field import FRAME_SHAPE, Field

MATCH_ARCSEC = 5.0
_ROOM_ENOUGH = 250  # pixels to the frame's edge, beyond which one field is as good as another
_FRAME_RADIUS_ARCSEC = 520


def sky_points(ra: Iterable[float], dec: Iterable[float]) -> Array:
    """Points (n, 3) on a sphere on which short distances are in arcsec, from degrees."""
    longitude, latitude = np.radians(np.asarray(ra, float)), np.radians(np.asarray(dec, float))
    unit = [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    return np.degrees(3600) * np.stack(unit, axis=-1)


def _room(x: Array, y: Array, shape: tuple[int, int]) -> Array:
    """Pixels to the nearest edge: negative off the frame."""
    return np.min([x + 0.5, y + 0.5, shape[1] - 0.5 - x, shape[0] - 0.5 - y], axis=0).clip(None, _ROOM_ENOUGH)


def fields_from_detections(ra: Array, dec: Array, detections: pd.DataFrame) -> list[Field | None]:
    """For each position, the field of a matching detection that lies furthest from its frame's edge.

    Of equally good ones the first is taken, so primary detections should come first.
    """
    pixels = detections.reindex(columns=["colc", "rowc"]).to_numpy(float)
    room = np.nan_to_num(_room(pixels[:, 0], pixels[:, 1], FRAME_SHAPE))
    fields = [Field(*row) for row in detections[list(Field._fields)].to_numpy(int).tolist()]
    tree = KDTree(sky_points(detections["ra"], detections["dec"]))
    matches = tree.query_ball_point(sky_points(ra, dec), MATCH_ARCSEC + 0.1, return_sorted=True)
    return [fields[near[room[near].argmax()]] if near else None for near in matches]


def fields_from_frames(ra: Array, dec: Array, frames: Iterable[Path]) -> list[Field | None]:
    """For each position, the field whose frame holds it furthest from an edge, by the frames' own WCS."""
    tree = KDTree(sky_points(ra, dec))
    best: list[Field | None] = [None] * len(ra)
    best_room = np.zeros(len(ra))
    for path in frames:
        numbers, header = re.fullmatch(r"frame-.-(\d+)-(\d)-(\d+)\.fits\.bz2", path.name), _header(path)
        if not numbers or "CRVAL1" not in header:
            continue
        centre = sky_points([header["CRVAL1"]], [header["CRVAL2"]])[0]
        near = np.array(tree.query_ball_point(centre, _FRAME_RADIUS_ARCSEC), int)
        if near.size and (wcs := celestial_wcs(header)):
            x, y = wcs.world_to_pixel_values(ra[near], dec[near])
            room = _room(x, y, (header["NAXIS2"], header["NAXIS1"]))
            for index in near[room > best_room[near]]:
                best[index] = Field(*map(int, numbers.groups()))
            best_room[near] = np.maximum(best_room[near], room)
    return best


def _header(path: Path) -> fits.Header:
    """A frame's header, without unpacking the rest. A damaged frame has an empty one: it holds nothing."""
    try:
        with bz2.open(path) as file:
            return fits.Header.fromstring(file.read(10 * 2880))
    except (OSError, EOFError, ValueError):
        return fits.Header()


def read_positions(photoobj: Path) -> pd.DataFrame:
    """The objid (text), ra and dec of each object in a photoObj file."""
    rows = fits.getdata(photoobj, 1)
    columns = {
        "objid": rows["OBJID"].tolist(),
        "ra": rows["RA"].astype(float),
        "dec": rows["DEC"].astype(float),
    }
    return pd.DataFrame(columns)
