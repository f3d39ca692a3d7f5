"""An environment of its own for each of the other programs."""

import os
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

FOLDER = Path(os.environ.get("PHI_PEERS", user_cache_path("phi") / "peers"))
REQUIREMENTS = {
    "galsim": ["galsim==2.8.5", "scipy"],
    "pyimfit": ["pyimfit==1.1"],
    "astrophot": ["astrophot==0.18.0", "torch==2.13.0"],
    "pysersic": ["pysersic==0.1.5"],
}


def python_for(peer: str) -> Path:
    """The interpreter of a peer's environment, which is made on first use."""
    folder = FOLDER / peer
    python, stamp, wanted = folder / "bin" / "python", folder / "installed", " ".join(REQUIREMENTS[peer])
    if not stamp.is_file() or stamp.read_text() != wanted:
        print(f"Installing {wanted} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS[peer]], check=True)
        stamp.write_text(wanted)
    return python
