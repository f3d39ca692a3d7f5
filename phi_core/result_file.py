"""A fit on disk: a Zarr folder or zip in ArviZ's layout, which appears whole or not at all."""

import shutil
import tempfile
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import xarray as xr
from zarr.storage import MemoryStore, ZipStore

from phi_core.errors import InputError
from phi_core.imaging.stamp import Stamp
from phi_core.models.psf import GaussianPsf, ImagePsf, MoffatPsf, as_psf

FORMAT_VERSION = 1
_ANALYTIC_PSFS = {"GaussianPsf": GaussianPsf, "MoffatPsf": MoffatPsf}


def write(path: Path, groups: dict[str, xr.Dataset], facts: dict[str, Any], stamp: Stamp | None) -> None:
    if path.is_dir() and any(path.iterdir()) and not (path / "posterior" / "zarr.json").exists():
        raise InputError(f"{path} is a folder that holds something other than a fit: choose another name")
    tree = xr.DataTree.from_dict(groups | ({} if stamp is None else {"constant_data": _stamp_dataset(stamp)}))
    tree.attrs = {"format_version": FORMAT_VERSION, "facts": facts}
    files: dict[str, Any] = {}
    tree.to_zarr(MemoryStore(files), consolidated=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial") as scratch:
        partial = Path(scratch) / "new"
        if path.suffix == ".zip":
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for name, content in sorted(files.items()):
                    archive.writestr(zipfile.ZipInfo(name), content.to_bytes(), zipfile.ZIP_DEFLATED)
        else:
            for name, content in files.items():
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
                (partial / name).write_bytes(content.to_bytes())
        if path.is_dir():
            shutil.move(path, Path(scratch) / "old")
        partial.replace(path)


def read(path: Path) -> tuple[dict[str, xr.Dataset], dict[str, Any], Stamp | None]:
    """The groups, the facts and the stamp."""
    try:
        store: Any = path if path.is_dir() else ZipStore(path, mode="r")
        with xr.open_datatree(store, engine="zarr", consolidated=False) as tree:
            tree.load()
        version = tree.attrs["format_version"]
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a whole saved fit ({error})") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}, which needs a newer release of PHI")
    facts, groups = tree.attrs["facts"], {name: node.to_dataset() for name, node in tree.children.items()}
    groups["posterior"] = groups["posterior"][list(facts["errors"])]  # Zarr keeps no order
    return groups, facts, _stamp(groups["constant_data"]) if "constant_data" in groups else None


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
