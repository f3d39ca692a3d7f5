"""pyimfit's best fit of a config: CONFIG ARRAYS.npz. It runs in pyimfit's environment."""

import json
import sys

import numpy as np
import pyimfit

arrays = np.load(sys.argv[2])
fitter = pyimfit.Imfit(pyimfit.parse_config_file(sys.argv[1]), psf=arrays["psf"], maxThreads=1)
fitter.fit(arrays["image"], error=arrays["sigma"], mask=arrays["mask"])
print(json.dumps(fitter.getRawParameters().tolist()))
