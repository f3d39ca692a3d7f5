import json
import re
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest
from astropy.io import fits

from phi_core import __version__
from phi_core.pipeline.control.resources import ROOT
from phi_core.pipeline.registry import RULES
from phi_core.pipeline.storage.hashing import file_digest
from phi_core.pipeline.storage.tables import read_provenance
from tests.workflow.runs import phi


def test_bare_snakemake_shows_the_whole_dag_with_logs_and_resources(tmp_path):
    command = [sys.executable, "-m", "snakemake", "-n", "--config", f"out={tmp_path}", "extra_bands=[g]"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    jobs = dict(re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", printed, flags=re.MULTILINE))
    assert jobs.keys() == {*RULES, "all"}
    for rule in RULES:
        assert all(word in jobs[rule] for word in ("log:", "mem_mb=", "runtime="))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--targets", "absent.csv", "--sdss-root", "."], "absent.csv"),
        (["--targets", "names.csv", "--sdss-root", "."], "position"),
        (["--targets", "names.csv", "--sdss-root", "nowhere"], "nowhere is neither a folder nor a URL"),
        (["--configfile", "absent.yaml"], "absent.yaml does not exist"),
        (["--configfile", "typo.yaml"], "unknown config key 'clasify'"),
        (["--config", "fit={priors: {bulge_m: 4}}"], "bulge_m"),
    ],
)
def test_bad_input_gives_one_line(tmp_path, flags, message):
    (tmp_path / "names.csv").write_text("id,redshift\na,0.1\n")
    (tmp_path / "typo.yaml").write_text("clasify:\n  max_classes: 3\n")
    done = phi("run", *flags, cwd=tmp_path)
    assert done.returncode == 1
    (line,) = (done.stdout + done.stderr).splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_forgetting_the_targets_does_not_replace_results_with_a_mock(finished):
    done = phi("run", "--out", finished.out, cwd=finished.out.parent)
    assert done.returncode == 1
    assert "give the targets again" in done.stderr


def test_init_writes_a_folder_that_runs_and_never_overwrites(tmp_path):
    assert phi("init", tmp_path).returncode == 0
    config = tmp_path / "config/config.yaml"
    edited = (
        config.read_text().replace("# band: r", "band: i").replace("# partition: null", "partition: long")
    )
    config.write_text(edited)
    printed = phi("run", "-n", "--profile", "slurm", cwd=tmp_path).stdout
    assert "manifests/psf/i-" in printed
    assert "slurm_partition=long" in printed
    assert "Group job" in printed
    assert phi("init", tmp_path).returncode == 1
    assert config.read_text() == edited


def test_a_galaxy_that_fails_costs_only_its_own_row(finished, undisturbed, tmp_path):
    header, *rows = undisturbed.targets.read_text().splitlines()
    lost = dict(zip(header.split(","), rows[0].split(","), strict=True)) | {"id": "lost", "field": "999"}
    (tmp_path / "targets.csv").write_text("\n".join([header, ",".join(lost.values()), *rows]))
    run = replace(finished, targets=tmp_path / "targets.csv")
    printed = run.finish("--until", "catalogue")
    assert re.search(r"4 galaxies: 3 done \(\d of them flagged\), 1 failed", printed)
    assert "1 no_frame in fetch (lost)" in phi("status", run.out).stdout
    catalogue = run.catalogue()
    assert [status == "ok" for status in catalogue["status"]] == [False, True, True, True]
    assert catalogue["needs_a_look"][0] and f"need a look: {sum(catalogue['needs_a_look'])}\n" in printed
    assert list(catalogue["sersic_n"][1:]) == list(undisturbed.catalogue()["sersic_n"])


def test_every_output_records_what_made_it(undisturbed):
    out, table = undisturbed.out, file_digest(undisturbed.targets)
    records = [read_provenance(path) for path in out.rglob("*.parquet")]
    for path in out.glob("store/**/*.zip"):
        with zipfile.ZipFile(path) as archive:
            if path.parts[-3] == "chains":
                records.append(
                    json.loads(archive.read("zarr.json"))["attributes"]["facts"]["run"]["provenance"]
                )
            else:
                records.append(json.loads(archive.read("provenance.json")))
    for record in records:
        assert (record["phi_version"], record["format_version"], record["seed"]) == (__version__, 1, 0)
        assert record["config"]["fit"]["priors"] == "default"
        assert record["inputs"]
    assert table in read_provenance(out / "catalogue.parquet")["inputs"].values()
    assert __version__ in "".join(repr(hdu.header) for hdu in fits.open(out / "catalogue.fits"))


def test_the_package_and_its_help_load_no_scientific_library():
    code = "import sys, phi_core.cli; print(sorted({'numpy', 'pandas', 'snakemake'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
