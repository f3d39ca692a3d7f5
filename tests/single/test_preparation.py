import gzip
import re
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

from phi_core.errors import InputError
from phi_core.single.preparation import prepare
from tests.single.scenes import (
    SIGMA,
    draw,
    field,
    noisy,
    prepared,
    request,
    save,
    sersic,
    sky_header,
    star,
)

GALAXY, STAR = (34, 40), (52, 66)  # row, column


@pytest.fixture(autouse=True)
def files(in_scratch):
    save(sky_header(), image=field())


def disc(row, column, radius):
    y, x = np.indices(field().shape)
    return np.hypot(y - row, x - column) <= radius


def test_an_image_and_a_psf_are_enough():
    found = prepared()
    assert found.centre == pytest.approx((40.3, 33.6), abs=0.3)
    assert found.stamp.mask[STAR] and not found.stamp.mask[disc(*GALAXY, 10)].any()
    assert np.sqrt(np.median(found.stamp.variance)) == pytest.approx(SIGMA, rel=0.05)
    assert found.stamp.pixel_scale == pytest.approx(0.4)
    assert not prepared("--no-auto-mask").stamp.mask.any()


def test_a_star_nearer_the_middle_is_not_taken_for_the_galaxy():
    shape = (160, 160)
    save(image=noisy(draw(sersic(1e5, 10, 1, 0.4), 62, 84, shape) + draw(star(3e4), 89, 78, shape)))
    assert prepared().centre == pytest.approx((62, 84), abs=1)
    assert prepared("--xy 89 78").centre == pytest.approx((89, 78), abs=1)


@pytest.mark.parametrize("position", ["--xy 1101 199", "--radec 150 -0.5", "--radec 10:00:00 -00:30:00"])
def test_a_galaxy_is_cut_out_of_a_large_image(position):
    image = noisy(np.zeros((400, 1200)))
    image[170:231, 1070:1131] += draw(sersic(4e4, 4, 1), 30, 30, (61, 61))
    save(sky_header(1100, 200), image=image)
    found = prepared(position)
    assert max(found.box.shape) < 150
    assert np.add(found.centre, (found.box.left, found.box.bottom)) == pytest.approx((1100, 200), abs=0.3)
    assert found.stamp.wcs.world_to_pixel_values(150, -0.5) == pytest.approx(found.centre, abs=0.3)


def test_a_section_counts_from_one_and_regions_stay_in_the_whole_image():
    Path("mask.reg").write_text("image\npoint(21,31)\nbox(21,31,1,1,0)\n")
    found = prepare(request("'image.fits[11:70,6:60]' --psf psf.fits --mask mask.reg --no-auto-mask"))
    assert np.array_equal(found.stamp.image, field()[5:60, 10:70])
    assert np.argwhere(found.stamp.mask).tolist() == [[25, 10]]


def test_compressed_files_extensions_and_broken_headers_give_the_same_stamp():
    expected = prepared().stamp
    Path("a.fits.gz").write_bytes(gzip.compress(Path("image.fits").read_bytes()))
    packed = fits.CompImageHDU(field(), name="SCI", compression_type="GZIP_1", quantize_level=0)
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(np.ones((3, 3))), packed]).writeto("b.fits.fz")
    broken = (
        Path("image.fits")
        .read_bytes()
        .replace(b"LATPOLE =", b"bad key==")
        .replace(b"MJDREF  = ", b"EXPTIME =x")
    )
    Path("c.fits").write_bytes(broken)
    for name in ("a.fits.gz", "b.fits.fz", "'b.fits.fz[2]'", "c.fits"):
        stamp = prepare(request(f"{name} --psf psf.fits")).stamp
        assert np.array_equal(stamp.image, expected.image) and np.array_equal(stamp.mask, expected.mask)


MAPS = {"sigma": SIGMA, "variance": SIGMA**2, "inverse-variance": SIGMA**-2}


@pytest.mark.parametrize("unit", [1, 1e-12])
@pytest.mark.parametrize("kind", MAPS)
@pytest.mark.parametrize("flag", MAPS)
def test_a_noise_map_is_used_if_it_is_what_its_flag_says_and_refused_if_not(flag, kind, unit):
    power = {"sigma": 1, "variance": 2, "inverse-variance": -2}[kind]
    save(image=unit * field(), noise=np.full(field().shape, MAPS[kind] * unit**power))
    if flag == kind:
        found = prepared(f"--{flag} noise.fits")
        assert found.stamp.variance / unit**2 == pytest.approx(SIGMA**2) and not found.flags
    else:
        with pytest.raises(InputError, match=f"which --{kind} takes"):
            prepared(f"--{flag} noise.fits")


def test_a_map_that_is_somewhat_off_is_flagged_and_one_far_off_needs_trust():
    save(near=np.full(field().shape, 1.6 * SIGMA), far=np.full(field().shape, 1e3))
    assert "noise_mismatch" in prepared("--sigma near.fits").flags
    with pytest.raises(InputError, match="other units"):
        prepared("--sigma far.fits")
    assert prepared("--sigma far.fits --trust-noise").stamp.variance == pytest.approx(1e6)


def test_pixels_without_data_or_weight_are_ignored():
    image, weight = field().copy(), np.full(field().shape, SIGMA**-2)
    image[3, 4], weight[5, 6], weight[7, 8] = np.nan, 0, np.inf
    save(image=image, weight=weight)
    mask = prepared("--ivar weight.fits --no-auto-mask").stamp.mask
    assert np.argwhere(mask).tolist() == [[3, 4], [5, 6], [7, 8]]


@pytest.mark.parametrize("removed, flags", [(0, ""), (200, "--subtracted-sky 200"), (200, "")])
def test_gain_and_read_noise_give_the_variance_of_a_detector(removed, flags):
    rng, light = np.random.default_rng(0), draw(sersic(3e5, 5, 1), 40, 35, (70, 80)) + 200
    save(image=(rng.poisson(4 * light) + rng.normal(0, 20, light.shape)) / 4 - removed)
    variance = prepared(f"--gain 4 --read-noise 20 {flags}").stamp.variance
    assert variance == pytest.approx(light / 4 + 25, rel=0.15)


def test_a_gain_for_other_units_is_refused():
    with pytest.raises(InputError, match="electrons per unit"):
        prepared("--gain 400 --read-noise 5")


@pytest.mark.parametrize("label", [1, 7])
def test_a_segmentation_map_masks_all_but_the_galaxy(label):
    save(mask=label * disc(*GALAXY, 18) + 2 * disc(*STAR, 5))
    assert np.array_equal(prepared("--mask mask.fits --no-auto-mask").stamp.mask, disc(*STAR, 5))


def test_a_map_and_a_mask_are_told_apart_when_the_galaxy_is_off_the_middle():
    shape = (120, 120)
    y, x = np.indices(shape)
    bright, covered = draw(sersic(2e5, 3, 1), 76, 60, shape), np.hypot(x - 76, y - 60) < 15.5
    save(image=noisy(bright), mask=5 * covered)
    assert not prepared("--mask mask.fits --no-auto-mask").stamp.mask.any()
    save(image=noisy(bright + draw(sersic(4e3, 3, 1), 42, 60, shape)))
    found = prepared("--mask mask.fits --no-auto-mask")
    assert found.centre == pytest.approx((42, 60), abs=1) and np.array_equal(found.stamp.mask, covered)


def test_a_mask_that_hides_the_sky_is_pointed_out():
    save(mask=~disc(*GALAXY, 14))
    level = re.search(r"which is at (\S+)\. ", prepared("--mask mask.fits").notes["Note"])[1]
    assert float(level) == pytest.approx(100, abs=0.5)
    assert "Note" not in prepared().notes


@pytest.mark.parametrize("level, message", [(0, "no galaxy stands out"), (np.nan, "every pixel")])
def test_an_image_without_a_galaxy_is_refused(level, message):
    save(image=noisy(np.full((60, 60), level)))
    with pytest.raises(InputError, match=message):
        prepared()


def test_a_masked_nucleus_stays_masked():
    save(mask=disc(*GALAXY, 2.5))
    assert np.array_equal(prepared("--mask mask.fits --no-auto-mask").stamp.mask, disc(*GALAXY, 2.5))


def test_regions_on_the_sky_mask_and_spare():
    Path("mask.reg").write_text('fk5\ncircle(10:00:00,-00:30:00,1")\nimage\n-circle(67,53,3)\n')
    mask = prepared("--mask mask.reg").stamp.mask
    assert mask[GALAXY] and not mask[STAR] and mask[STAR[0], STAR[1] + 4]


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--mask good.fits", "non-zero on pixels to ignore"),
        ("--mask psf.fits", "21 x 21 px, but the image is 80 x 70 px"),
        ("--sigma absent.fits", "does not exist"),
        ("--sigma zeros.fits", "no pixel of the noise map"),
        ("--xy 500 3", "outside the pixels to fit"),
        ("--xy 8 60", "nothing at this position"),
        ("--radec north west", "neither degrees"),
        ("--read-noise 3", "need --gain"),
        ("--psf corner.fits", "from its middle"),
    ],
)
def test_bad_input_names_its_cause(flags, message):
    save(good=~disc(*STAR, 5), zeros=0 * field(), corner=draw(star(1), 4, 4, (31, 31)))
    with pytest.raises(InputError, match=message):
        prepared(flags)


def real_sets(cutouts):
    for image in sorted(cutouts.glob("gama/*/*fitim.fits")):
        yield image, *(str(image).replace("fitim", part) for part in ("psfim", "segim")), None
    for name, centre in {"NGC6132": (185, 266), "UGC09629": (111, 146)}.items():
        parts = ("i", "psf_norm", "mask2D_new")
        yield *(cutouts / f"nearby/{name}_{part}.fits" for part in parts), centre
    names = ("7815-6103-r", "rpsf_normal", "7815-6103-mask")
    yield *(cutouts / f"phi_example/{name}.fits" for name in names), None


def test_real_galaxies_are_found_with_and_without_their_masks(data):
    for image, psf, mask, centre in real_sets(data / "cutouts"):
        for flags in ("", f"--mask {mask}"):
            found = prepare(request(f"{image} --psf {psf} --no-auto-mask {flags}"))
            middle = np.array(found.box.shape[::-1]) / 2
            assert found.centre == pytest.approx(centre or middle, abs=2.5), image
            assert not found.stamp.mask[round(found.centre[1]), round(found.centre[0])], image
