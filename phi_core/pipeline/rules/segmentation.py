"""Rule `segmentation`: the pixels to ignore, which are other sources, bad pixels and the user's choice."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from phi_core.arrays import Array
from phi_core.imaging.headers import pixel_of, resample_mask
from phi_core.imaging.segmentation import segment
from phi_core.pipeline.inputs.masks import read_user_mask
from phi_core.pipeline.inputs.watched import watching
from phi_core.pipeline.job import Job
from phi_core.pipeline.storage.items import Item
from phi_core.pipeline.storage.stage import run_stage
from phi_core.pipeline.storage.stamps import wcs_of, with_fitted_band
from phi_core.pipeline.storage.store import Product
from phi_core.pipeline.storage.tables import read_sample
from phi_core.sdss.matching import sky_points

_NEIGHBOUR_ARCSEC = 60  # other targets further off than this are not mistaken for part of this one


def run(job: Job) -> None:
    if job.band == job.config.band:
        items = job.items(needs=("cutouts", "psf"), columns=("ra", "dec", "mask", "auto_mask"))
        run_stage(job, _with_neighbours(job, items), watching(("mask",), _mask))
    else:
        run_stage(
            job, with_fitted_band(job, job.items(needs=("cutouts",)), "cutouts", "segmentation"), _copy_mask
        )


def _with_neighbours(job: Job, items: list[Item]) -> list[Item]:
    everyone = read_sample(job.out, ["id", "ra", "dec"]).dropna()
    ids, positions = everyone["id"].to_numpy(), everyone[["ra", "dec"]].to_numpy()
    tree = KDTree(sky_points(*positions.T))

    def neighbours(item: Item) -> list[list[float]]:
        if item.inputs["ra"] is None:
            return []
        near = tree.query_ball_point(
            sky_points([item.inputs["ra"]], [item.inputs["dec"]])[0], _NEIGHBOUR_ARCSEC
        )
        return sorted(positions[index].tolist() for index in near if ids[index] != item.id)

    return [replace(item, inputs=item.inputs | {"neighbours": neighbours(item)}) for item in items]


def _mask(item: Item) -> Product:
    cutout = item.load("cutouts")
    wcs = wcs_of(cutout)
    covered, spared = read_user_mask(item.inputs["mask"], cutout, wcs)
    ignored = cutout["bad"] | covered
    if not item.inputs["auto_mask"]:
        return _product(ignored)
    others = [pixel_of(wcs, ra, dec) for ra, dec in item.inputs["neighbours"]] if wcs else []
    found = segment(cutout["image"], ignored, tuple(cutout["centre"]), item.load("psf")["psf_fwhm"], others)
    return _product(ignored | (found.mask & ~spared)) | {"flags": ",".join(found.flags)}


def _copy_mask(item: Item) -> Product:
    """An extra band is measured on the fitted band's piece of sky, so that colours compare like with like."""
    cutout, fitted = item.load("cutouts"), item.load("fitted_cutouts")
    mask = resample_mask(
        item.load("fitted_segmentation")["mask"], wcs_of(fitted), wcs_of(cutout), cutout["bad"].shape
    )
    return _product(mask | cutout["bad"])


def _product(mask: Array) -> Product:
    return {"mask": mask, "masked_fraction": float(np.mean(mask))}
