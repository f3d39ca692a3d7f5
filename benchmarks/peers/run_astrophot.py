"""AstroPhot's render and Levenberg-Marquardt fit. It integrates over pixels, so its PSF is point-sampled."""

import astrophot
import numpy as np
import torch
from case import ARRAYS, B_1, effective_intensity, near_truth, time_best_fit, time_render, truth

torch.set_num_threads(1)


def _model(size, values):
    target = astrophot.TargetImage(
        data=ARRAYS[f"image_{size}"],
        variance=ARRAYS[f"sigma_{size}"] ** 2,
        psf=astrophot.PSFImage(data=ARRAYS["psf_point_sampled"]),
        pixelscale=1.0,
    )

    def part(name, kind, r_e, **index):
        q, centre = values[f"{name}_q"], [values["x0"], values["y0"]]
        i_e = effective_intensity(values[f"{name}_flux"], r_e, index.get("n", 1), q)
        shape = {"center": centre, "q": q, "PA": np.radians(values[f"{name}_pa"]), "Re": r_e, "Ie": i_e}
        return astrophot.Model(name=name, model_type=f"{kind} galaxy model", target=target, **shape, **index)

    bulge = part("bulge", "sersic", values["bulge_r_e"], n=values["bulge_n"])
    disc = part("disc", "exponential", B_1 * values["disc_h"])
    disc.center = bulge.center
    model = astrophot.Model(name="galaxy", model_type="group model", models=[bulge, disc], target=target)
    model.initialize()
    return model, bulge


def _image(model):
    with torch.no_grad():
        return model().data.numpy()


def optimise(size):
    model, bulge = _model(size, near_truth(size))
    astrophot.fit.LM(model, verbose=0).fit(update_uncertainty=False)
    return _image(model), float(bulge.n.value)


def draw(values):
    BULGE.n.value = values["bulge_n"]
    BULGE.Ie.value = effective_intensity(*(values[f"bulge_{name}"] for name in ("flux", "r_e", "n", "q")))
    return _image(MODEL)


MODEL, BULGE = _model(250, truth(250))
time_render(draw)
time_best_fit(optimise)
