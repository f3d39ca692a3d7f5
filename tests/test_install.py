"""The package as users get it: built from a git URL or a wheel, in a new environment outside the clone."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")
PYTHON = os.environ.get("PHI_TEST_PYTHON", sys.executable)


def call(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def install(source, folder):
    call(UV, "venv", "--quiet", "--python", PYTHON, folder)
    call(UV, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, source)
    return folder / "bin/phi"


def read_only(folder):
    """The words to put before a command, so that it cannot write in a folder. Root ignores permissions."""
    if os.geteuid() != 0:
        call("chmod", "-R", "a-w", folder)
        return []
    return ["unshare", "--mount", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', folder]


def test_a_read_only_install_of_the_wheel_does_the_main_job(tmp_path):
    call(UV, "build", "--quiet", "--out-dir", tmp_path / "dist", ROOT)  # by way of the source archive
    phi = install(*tmp_path.glob("dist/*.whl"), tmp_path / "venv")
    assert any(tmp_path.glob("venv/lib/*/site-packages/phi_core/py.typed"))
    guard, work = read_only(tmp_path / "venv"), tmp_path / "work"
    call(*guard, phi, "init", work)
    call(*guard, phi, "run", "--profile", "local", "--config", "simulate={galaxies: 2}", cwd=work)
    assert list(pd.read_parquet(work / "out/catalogue.parquet")["status"]) == ["ok", "ok"]
    assert (work / "out/report/index.html").exists()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git clone")
def test_an_install_from_git_has_the_workflow_and_profiles(tmp_path):
    phi = install(f"git+{ROOT.as_uri()}", tmp_path / "venv")
    printed = subprocess.check_output([phi, "run", "-n", "--profile", "slurm"], cwd=tmp_path, text=True)
    assert "rule report:" in printed
