"""The flags of `phi fit`. This module is imported for `phi --help`, so it imports nothing heavy."""

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path


def _number(kind: type, words: str, allowed: Callable[[float], bool]) -> Callable[[str], float]:
    def convert(text: str) -> float:
        if not (math.isfinite(value := kind(text)) and allowed(value)):
            raise ValueError
        return value

    convert.__name__ = words  # for argparse's message
    return convert


_FINITE = _number(float, "finite", lambda _: True)
_POSITIVE = _number(float, "positive", lambda value: value > 0)
_NOT_NEGATIVE = _number(float, "non-negative", lambda value: value >= 0)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # a southern declination, -00:30:00, is no flag
    parser.add_argument(
        "image",
        metavar="IMAGE",
        help="a.fits, 'a.fits[SCI]', 'a.fits[101:300,51:250]', or a GALFIT input file",
    )
    parser.add_argument("--psf", metavar="FILE", help="image of a star, centred, in any units")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="folder for the results")
    _add_pixels(parser)
    _add_noise(parser)
    _add_model(parser)


def _add_pixels(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the galaxy and its image")
    place = group.add_mutually_exclusive_group()
    place.add_argument("--xy", nargs=2, metavar=("X", "Y"), type=_FINITE, help="its pixel, counting from 0")
    place.add_argument("--radec", nargs=2, metavar=("RA", "DEC"), help="ICRS degrees, or hh:mm:ss dd:mm:ss")
    add = group.add_argument
    add("--mask", metavar="FILE", help="non-zero on pixels to ignore, a segmentation map, or DS9 regions")
    add(
        "--no-auto-mask",
        dest="auto_mask",
        action="store_const",
        const=False,
        help="do not look for neighbours",
    )
    add("--zeropoint", metavar="MAG", type=_FINITE, help="magnitude of a flux of one unit")
    add("--pixel-scale", metavar="ARCSEC", type=_POSITIVE, help="default: from the header")
    add(
        "--psf-oversampling",
        metavar="N",
        type=_number(int, "positive whole", lambda value: value > 0),
        help="PSF pixels to an image pixel",
    )


def _add_noise(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("noise (default: measured in the image)")
    source = group.add_mutually_exclusive_group().add_argument
    source("--sigma", metavar="FILE", help="map of the standard deviation")
    source("--variance", metavar="FILE", help="map of the variance")
    source("--inverse-variance", "--ivar", metavar="FILE", help="map of 1 / variance")
    source("--gain", metavar="G", type=_POSITIVE, help="electrons per unit of the image")
    add = group.add_argument
    add("--read-noise", metavar="E", type=_NOT_NEGATIVE, help="in electrons, with --gain")
    add("--subtracted-sky", metavar="LEVEL", type=_NOT_NEGATIVE, help="sky already taken off, with --gain")
    add("--trust-noise", action="store_const", const=True, help="even if the image's scatter contradicts it")


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the model").add_argument
    add("--model", metavar="NAME", action="append", help="may be repeated (default: sersic and bulge_disc)")
    add("--imfit", metavar="CONFIG", type=Path, help="take the model from an Imfit configuration file")
    add("--priors", metavar="PRIORS", help="default, paper, or a YAML file of fixed values and limits")
    add("--fix-sky", metavar="LEVEL", type=_FINITE, help="hold the sky at this level (default: fit it)")
    add("--seed", metavar="N", type=_number(int, "non-negative whole", lambda value: value >= 0), default=0)
