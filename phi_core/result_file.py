"""A fit on disk: a Zarr folder or zip in ArviZ's layout, which appears whole or not at all."""

import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import zarr
from zarr.storage import LocalStore, ZipStore

from phi_core.arrays import Array
from phi_core.atomic import atomic, atomic_folder
from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp
from phi_core.models.psf import GaussianPsf, ImagePsf, MoffatPsf, as_psf
from phi_core.zarr_files import zarr_files

FORMAT_VERSION = 1
_ANALYTIC_PSFS = {"GaussianPsf": GaussianPsf, "MoffatPsf": MoffatPsf}


def write(path: Path, groups: dict[str, xr.Dataset], facts: dict[str, Any], stamp: Stamp | None) -> None:
    if path.is_dir() and any(path.iterdir()) and not (path / "posterior" / "zarr.json").exists():
        raise InputError(f"{path} is a folder that holds something other than a fit: choose another name")
    groups = groups | ({} if stamp is None else {"constant_data": _stamp_dataset(stamp)})
    files = zarr_files(groups, {"format_version": FORMAT_VERSION, "facts": facts})
    if path.suffix == ".zip":
        with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for name, content in sorted(files.items()):
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return
    with atomic_folder(path) as folder:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def read(path: Path) -> tuple[dict[str, xr.Dataset], dict[str, Any], Stamp | None]:
    """The groups, the facts and the stamp."""
    with _opened(path) as root:
        facts: Any = root.attrs["facts"]
        groups = {name: _dataset(group) for name, group in root.groups()}
        groups["posterior"] = groups["posterior"][list(facts["errors"])]  # Zarr keeps no order
    return groups, facts, _stamp(groups["constant_data"]) if "constant_data" in groups else None


def read_draws(path: Path, names: Collection[str]) -> dict[str, Array]:
    """The pooled draws of those `names` that a fit has, for a fraction of the cost of `read`."""
    with _opened(path) as root:
        arrays = {name: root.get(f"posterior/{name}") for name in names}
        return {
            name: _values(array).ravel() for name, array in arrays.items() if isinstance(array, zarr.Array)
        }


@contextmanager
def _opened(path: Path) -> Iterator[zarr.Group]:
    try:
        store = LocalStore(path, read_only=True) if path.is_dir() else ZipStore(path, mode="r")
        root = zarr.open_group(store, mode="r", zarr_format=3)
        with store:
            version: Any = root.attrs["format_version"]
            if version <= FORMAT_VERSION:
                yield root
                return
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a whole saved fit ({error})") from error
    raise InputError(f"{path} has format version {version}, which needs a newer release of PHI")


def _dataset(group: zarr.Group) -> xr.Dataset:
    arrays: dict[str, Any] = dict(group.arrays())
    labels = {name for array in arrays.values() for name in array.attrs.get("coordinates", "").split()}
    variables = {name: (array.metadata.dimension_names, _values(array)) for name, array in arrays.items()}
    return xr.Dataset(variables, attrs=dict(group.attrs)).set_coords(labels)


def _values(array: "zarr.Array[Any]") -> Array:
    values = np.asarray(array[...])
    return values.astype({"f": float, "T": object}.get(values.dtype.kind, values.dtype))


def _stamp_dataset(stamp: Stamp) -> xr.Dataset:
    psf = as_psf(stamp.psf)
    arrays = {name: (("y", "x"), getattr(stamp, name)) for name in ("image", "variance", "mask")}
    attributes = {name: getattr(stamp, name) for name in ("zeropoint", "pixel_scale", "psf_error")}
    attributes["wcs"] = None if stamp.wcs is None else stamp.wcs.to_header_string(relax=True)
    if isinstance(psf, GaussianPsf | MoffatPsf):
        attributes["psf"] = {"kind": type(psf).__name__, **asdict(psf)}
    else:
        image = psf if isinstance(psf, ImagePsf) else ImagePsf(psf.image())
        arrays["psf"] = (("psf_y", "psf_x"), image.array)
        attributes["psf"] = {"kind": "image", "oversampling": image.oversampling}
    return xr.Dataset(arrays, attrs=attributes)


def _stamp(data: xr.Dataset) -> Stamp:
    from astropy.wcs import WCS

    attributes = dict(data.attrs)
    shape, header = dict(attributes.pop("psf")), attributes.pop("wcs")
    kind = shape.pop("kind")
    psf = ImagePsf(data["psf"].values, **shape) if kind == "image" else _ANALYTIC_PSFS[kind](**shape)
    arrays = (data[name].values for name in ("image", "variance", "mask"))
    return Stamp(next(arrays), next(arrays), next(arrays), psf, header and WCS(header), **attributes)
