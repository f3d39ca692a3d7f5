"""What every benchmark needs: one thread, and the folder of real images."""

import os
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"

DATA = Path(os.environ.get("PHI_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
