import pytest

from phi_core.api import fit
from phi_core.inference.comparison import delta_bic_threshold
from tests.inference import mocks


@pytest.mark.parametrize(
    ("truth", "richer", "priors", "needed"),
    [
        ("sersic", "bulge_disc", {}, False),
        ("sersic", "bulge_disc", {"bulge_pa": "disc_pa", "bulge_q": "disc_q"}, False),
        ("sersic", "sersic_nucleus", {}, False),
        ("bulge_disc", "bulge_disc", {}, True),
    ],
)
def test_a_richer_model_is_preferred_only_where_it_is_true(truth, richer, priors, needed):
    image = mocks.observe(truth, mocks.SERSIC | mocks.BULGE_DISC)
    one, two = (fit(image, sigma=1, psf=mocks.PSF, model=name, priors=priors) for name in ("sersic", richer))
    assert (one.bic - two.bic > delta_bic_threshold(two.bic_penalty - one.bic_penalty)) == needed
