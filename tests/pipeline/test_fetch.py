import shutil

import pytest

from phi_core.pipeline.inputs.mirror import Mirror
from phi_core.pipeline.storage.tables import read_manifest
from phi_core.sdss.field import Field
from phi_core.sdss.web import ATTEMPTS
from tests.pipeline.stages import make_stamps, run_until
from tests.sdss import servers
from tests.sdss.servers import Server, reply

FIRST, SECOND = Field(9000, 3, 11), Field(9000, 3, 12)
FRAME, PSFIELD, FPM = (name.rpartition("/")[2] for name in FIRST.files("r"))
FAULTS = {
    "truncated": servers.half_with_matching_length,
    "dropped midway": servers.dropped_midway,
    "dropped at once": servers.dropped_at_once,
    "web page": servers.WEB_PAGE,
    "429": reply(status=429),
    "500": reply(status=500),
}


@pytest.fixture
def server(mock_survey, tmp_path, pauses):
    """An archive of two fields, the second a copy of the first."""
    folder = shutil.copytree(mock_survey / "sdss", tmp_path / "served")
    for source, copy in zip(FIRST.files("r"), SECOND.files("r"), strict=True):
        shutil.copy(folder / source, folder / copy)
    header, row = (mock_survey / "targets.csv").read_text().splitlines()[:2]
    (tmp_path / "targets.csv").write_text(
        f"{header}\n{row}\n{row.replace('mock', 'copy').replace(',3,11,', ',3,12,')}"
    )
    with Server(folder) as server:
        yield server


@pytest.fixture
def fetch(server, tmp_path):
    """Runs the rule, and returns each field's status and the cache's folder."""

    def fetch(out="out"):
        settings = {"sdss_root": server.root, "fetch": {"cache": tmp_path / "cache"}}
        config = run_until("fetch", tmp_path / out, tmp_path / "targets.csv", **settings)
        return read_manifest(config.out, "fetch")["status"].tolist(), Mirror.of(config).folder

    return fetch


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "fault"),
    [*((FRAME, fault) for fault in FAULTS), (PSFIELD, "truncated"), (PSFIELD, "500"), (FPM, "truncated")],
)
def test_a_lasting_fault_costs_one_field_until_it_is_mended(server, fetch, name, fault):
    server.faults[name] = [FAULTS[fault]] * ATTEMPTS
    statuses, cache = fetch()
    assert statuses == ["unavailable", "ok"]
    assert files_in(cache).items() < files_in(server.folder).items()
    assert name not in [path.name for path in files_in(cache)]
    assert fetch()[0] == ["ok", "ok"]


def test_passing_faults_are_retried_with_growing_pauses(server, fetch, pauses):
    server.faults[FRAME] = list(FAULTS.values())[:4]
    assert fetch()[0] == ["ok", "ok"]
    assert [pause for pause in pauses if pause] == [0.5, 1, 2, 4]


def test_retry_after_is_obeyed(server, fetch, pauses):
    server.faults[FRAME] = [reply(status=429, Retry_After=37)]
    assert fetch()[0] == ["ok", "ok"]
    assert max(pauses) == 37


def test_a_missing_frame_is_asked_for_once_a_run(server, fetch):
    server.faults[FRAME] = [reply(status=404)]
    assert fetch()[0] == ["unavailable", "ok"]
    assert server.requests.count(FRAME) == 1
    assert fetch()[0] == ["ok", "ok"]


def test_runs_share_the_cache(server, fetch):
    fetch()
    assert len(server.requests) == 6
    assert fetch("another")[0] == ["ok", "ok"]
    assert len(server.requests) == 6


def test_an_unreachable_host_is_waited_for_only_once(server, tmp_path, pauses):
    config = run_until("fetch", tmp_path / "out", tmp_path / "targets.csv", fetch={"connections": 1})
    assert read_manifest(config.out, "fetch")["reason"].str.contains("cannot be reached").all()
    assert len([pause for pause in pauses if pause]) == ATTEMPTS - 1


def test_after_fetching_the_rest_runs_offline_even_without_a_psfield(server, tmp_path):
    (server.folder / SECOND.psfield()).unlink()
    run_until("fetch", tmp_path / "out", tmp_path / "targets.csv", sdss_root=server.root)
    server.requests.clear()
    items = make_stamps(tmp_path / "out", tmp_path / "targets.csv", sdss_root=server.root)
    assert [item.load("psf")["psf_source"] for item in items.values()] == ["psField", "stars"]
    assert not server.requests


def test_a_frame_damaged_in_the_cache_is_fetched_again(server, tmp_path):
    arguments = tmp_path / "out", tmp_path / "targets.csv"
    cached = Mirror.of(run_until("fetch", *arguments, sdss_root=server.root)).path(FIRST.frame("r"))
    cached.write_bytes(cached.read_bytes()[::-1])
    lines = arguments[1].read_text().splitlines()
    arguments[1].write_text("\n".join([*lines, lines[1].replace("mock", "twin")]))
    for expected in (["unavailable", "unavailable", "ok"], ["ok"] * 3):
        run_until("cutouts", *arguments, sdss_root=server.root)
        assert read_manifest(tmp_path / "out", "cutouts")["status"].tolist() == expected


def test_faults_in_a_local_mirror_are_named_and_the_mirror_is_left_alone(server, tmp_path):
    (server.folder / FIRST.frame("r")).write_bytes(b"BZh9 and no more")
    (server.folder / SECOND.frame("r")).unlink()
    items = make_stamps(tmp_path / "out", tmp_path / "targets.csv", sdss_root=str(server.folder))
    assert f"{FRAME} is truncated or damaged" in items["mock0000"].outcome.reason
    assert items["copy0000"].outcome.status == "no_frame"
    assert (server.folder / FIRST.frame("r")).exists()
