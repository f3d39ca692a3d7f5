import bz2
import re

import pandas as pd
import pytest
from astropy.io import fits

from phi_core.errors import InputError
from phi_core.pipeline.storage.tables import read_provenance, read_sample
from phi_core.sdss.field import Field
from tests.pipeline.stages import run_until
from tests.sdss.servers import WEB_PAGE, Server

FIELD = ["run", "camcol", "field"]
DETECTIONS = """objID,ra,dec,run,camcol,field,rowc,colc
1237653651835781245,2.0234428,14.8398204,1904,3,163,1420,900
1237652943176138867,2.0234460,14.8398237,1739,3,315,700,900
1237648721229774920,177.87965,-0.1066197,756,3,414,700,900
"""


@pytest.fixture
def server(pauses):
    with Server() as server:
        server.answer = lambda sql: DETECTIONS
        yield server


@pytest.fixture
def sample(tmp_path):
    def sample(text, server=None, name="targets.csv", **settings):
        (tmp_path / name).write_text(text)
        if server:
            settings |= {"sdss_root": server.root, "sample": {"skyserver": server.skyserver}}
        return read_sample(run_until("sample", tmp_path / "out", tmp_path / name, **settings).out)

    return sample


def test_a_position_gets_the_field_in_which_it_is_furthest_from_an_edge(sample, server):
    rows = sample("ra,dec\n2.02344,14.83982\n177.87965,-0.10662\n50,-80\n", server)
    assert rows[FIELD][:2].to_numpy().tolist() == [[1739, 3, 315], [756, 3, 414]]
    assert rows["status"].tolist() == ["ok", "ok", "not_found"]
    assert len(server.requests) == 1


def test_an_objid_gets_its_position_and_keeps_its_own_field(sample, server):
    rows = sample("objid\n1237653651835781245\n1237653651835781299\n587727221951234166\n", server)
    assert rows.loc[0, ["id", "ra", *FIELD]].tolist() == ["1237653651835781245", 2.0234428, 1904, 3, 163]
    assert rows["status"].tolist() == ["ok", "not_found", "bad_row"]


def test_recorded_replies_resolve_a_position(sample, server, data):
    recorded = (data / "catalogues/skyserver_reply_xid_im.txt").read_text()
    server.answer = lambda sql: recorded.removeprefix("#Table1")
    assert sample("ra,dec\n2.02344,14.83982\n", server)[FIELD].to_numpy().tolist() == [[1904, 3, 163]]


def test_look_ups_are_batched_and_a_failed_batch_alone_is_repeated(sample, server):
    text = "id,ra,dec\n" + "".join(f"g{index},{2.0234 + index * 1e-5:.5f},14.8398\n" for index in range(100))
    server.faults["sql"] = [WEB_PAGE] * 5
    assert sample(text, server)["status"].tolist() == ["unavailable"] * 40 + ["ok"] * 60
    server.requests.clear()
    assert (sample(text, server)["status"] == "ok").all()
    assert [len(re.findall(r"\(2\.0", sql)) for sql in server.requests] == [40]


def test_a_reply_with_no_rows_finds_nothing(sample, server):
    server.answer = lambda sql: DETECTIONS.splitlines()[0]
    assert (
        sample("objid,ra,dec\n,50,-80\n1237653651835781245,,\n", server)["status"].tolist()
        == ["not_found"] * 2
    )


def test_a_query_is_the_sample(sample, server, tmp_path):
    rows = sample("SELECT TOP 3 *\nFROM Galaxy -- all", server, "mine.sql")
    assert server.requests == ["SELECT TOP 3 * FROM Galaxy"]
    assert rows["id"][0] == "1237653651835781245" and rows["input_rowc"].tolist() == [1420, 700, 700]
    assert "TOP 3 was reached" in read_provenance(tmp_path / "out/sample.parquet")["notes"][0]


def test_a_result_cut_short_by_the_row_limit_is_refused(sample, server, monkeypatch):
    monkeypatch.setattr("phi_core.pipeline.rules.sample.ROW_LIMIT", 3)
    with pytest.raises(InputError, match="cut short"):
        sample("SELECT * FROM Galaxy", server, "mine.sql")


def test_positions_are_placed_offline_in_a_mirror(sample, data):
    known = pd.read_csv(data / "targets.csv")
    rows = sample(
        known[["id", "ra", "dec"]].to_csv(index=False) + "far,50,-80\n", sdss_root=str(data / "sdss")
    )
    assert rows[FIELD][:-1].to_numpy().tolist() == known[FIELD].to_numpy().tolist()
    assert rows["status"].iloc[-1] == "not_found"


def test_objids_are_placed_offline_in_a_mirror(sample, data):
    listed = fits.getdata(data / "sdss" / Field(94, 1, 12).photoobj(), 1)[20]
    rows = sample(f"objID\n{listed['OBJID']}\n1237653651835781245\n", sdss_root=str(data / "sdss"))
    assert rows.loc[0, ["ra", "dec", *FIELD]].tolist() == [listed["RA"], listed["DEC"], 94, 1, 12]
    assert rows["status"].tolist() == ["ok", "not_found"]


def test_of_overlapping_frames_the_roomier_is_taken(sample, tmp_path):
    for field, dec in ((11, 0.0), (12, 1361 * 0.00011)):
        header = fits.Header({"NAXIS": 2, "NAXIS1": 2048, "NAXIS2": 1489, "CRPIX1": 1025, "CRPIX2": 745})
        header.update(
            CTYPE1="RA---TAN", CTYPE2="DEC--TAN", CRVAL1=0.0, CRVAL2=dec, CD1_1=-0.00011, CD2_2=0.00011
        )
        path = tmp_path / "mirror" / Field(1, 1, field).frame("r")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bz2.compress(header.tostring().encode()))
    rows = sample("ra,dec\n359.99,0.070\n0.01,0.080\n", sdss_root=str(tmp_path / "mirror"))
    assert rows["field"].tolist() == [11, 12]


def test_an_override_for_an_unknown_galaxy_is_refused(sample):
    with pytest.raises(InputError, match="names 'b', which is not among the targets"):
        sample("id,ra,dec\na,1,2\n", overrides={"b": {"stamp_size": 51}})
