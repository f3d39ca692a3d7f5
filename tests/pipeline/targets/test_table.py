import io

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from phi_core.cli import main
from phi_core.errors import InputError
from phi_core.pipeline.targets.positions import as_degrees
from phi_core.pipeline.targets.table import read_targets

CLEAN = """id,ra,dec,redshift,mag,note
1237653651835781245,2.0625,-0.5125,0.045,17.5,"a b"
007,187.5,14.25,,16,
"""
SAVED = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "skyserver": "#Table1\n" + CLEAN,
    "title": "My galaxy list, by ra and dec\n\n" + CLEAN,
    "commented header": "# " + CLEAN + "# the end\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,\n"),
    "padded": CLEAN.replace(",", ", "),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "upper case": CLEAN.replace("id,ra,dec,redshift", "ID,RA,Dec,Redshift"),
    "vizier": CLEAN.replace("ra,dec,redshift", "RAJ2000,DEJ2000,z").replace(
        "note\n", "note\n,deg,deg,,mag,\n"
    ),
    "units in names": CLEAN.replace("ra,dec", "RA (deg),Dec [deg]"),
    "colons": CLEAN.replace("2.0625,-0.5125", "00:08:15,-00:30:45").replace("187.5,14.25", "12:30,+14:15:00"),
    "letters": CLEAN.replace("2.0625,-0.5125", "00h08m15.0s,−00d30m45s"),
    "null": CLEAN.replace(",,16", ",null,16"),
    "sentinel": CLEAN.replace(",,16", ",-9999,16"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_targets(tmp_path / name)

    return read


def assert_is_clean(targets):
    rows, others = targets.rows, targets.other_columns()
    assert rows["id"].tolist() == ["1237653651835781245", "007"]
    assert rows["status"].tolist() == ["ok", "ok"] and not targets.notes
    np.testing.assert_allclose(
        rows[["ra", "dec", "redshift"]], [[2.0625, -0.5125, 0.045], [187.5, 14.25, np.nan]]
    )
    assert rows.loc[0, ["run", "camcol", "field"]].tolist() == [1904, 3, 163]
    assert others["input_mag"].tolist() == [17.5, 16] and others["input_note"][0] == "a b"


@pytest.mark.parametrize("how", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_result(read, how):
    assert_is_clean(read(SAVED[how]))


@pytest.mark.parametrize("name", ["t.ecsv", "t.fits", "t.fits.gz", "t.vot", "t.parquet"])
def test_every_format_gives_the_clean_result(tmp_path, name):
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}).fillna({"note": ""})
    if name.endswith("parquet"):
        frame.set_index("id").to_parquet(tmp_path / name)
    else:
        table = Table.from_pandas(frame, units={"ra": "deg"})
        table["ra"] = table["ra"].to("rad")
        table["flux"] = np.ones((2, 5))
        table.write(tmp_path / name, format="votable" if name.endswith("vot") else None)
    assert_is_clean(read_targets(tmp_path / name))


def test_integer_ids_beside_a_blank_keep_every_digit(tmp_path):
    ids = np.ma.array([1237653651835781245, 0], mask=[False, True])
    Table({"objid": ids, "ra": [1.0, 130.454833333], "dec": [2.0, 50.786419]}).write(tmp_path / "t.fits")
    assert read_targets(tmp_path / "t.fits").rows["id"].tolist() == [
        "1237653651835781245",
        "J084149.15+504711.1",
    ]


def test_other_long_ids_stay_text(read):
    others = read("ra,dec,specobjid,plate\n1,2,12845594848269461504,751\n2,3,,\n").other_columns()
    assert others["input_specobjid"][0] == "12845594848269461504" and others["input_plate"][0] == 751


@given(st.floats(0, 359.999), st.floats(-90, 90), st.sampled_from([":", " ", None]))
def test_sexagesimal_agrees_with_astropy(ra, dec, separator):
    place, style = SkyCoord(ra, dec, unit="deg"), {"precision": 4} | ({"sep": separator} if separator else {})
    assert as_degrees(pd.Series([place.ra.to_string("hour", **style)]), True)[0] == pytest.approx(
        ra, abs=1e-6
    )
    assert as_degrees(pd.Series([place.dec.to_string("deg", **style)]), False)[0] == pytest.approx(
        dec, abs=1e-6
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("objid,ra,dec\n1.24E+18,1,2\n", "rounded by a spreadsheet"),
        ("objid;ra;dec\n1,23765E+18;1;2\n", "rounded by a spreadsheet"),
        ("objid,ra,dec\n1237653651835780000,1,2\n", "rounded by a spreadsheet"),
        ("objid,ra,dec\n1.2376536518357811e+18,1,2\n", "read as floats"),
        ("objid\n1237653651835781120\n1237648721229774848\n1237671126978527232\n", "read as floats"),
        ("id,ra,dec\na,1,2\nb,2,3\na,3,4\n", "duplicate id 'a', in rows 1 and 3"),
        ("id,mag\na,17\n", "no positions.*has id, mag"),
        ("1.5,2.5\n3.5,4.5\n", "no positions.*first line is '1.5,2.5'"),
        ("", "it is empty"),
        ("ra,dec\n", "no targets"),
        ("ra,RA,dec\n1,2,3\n", "'ra' and 'RA' could both be"),
        ("ra,dec\n1,2\n1,2,3\n", "line 3"),
        ("ra,dec\n10,200\n", "dec '200' is not a declination"),
        ("ra,dec\n1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_an_unusable_table_gets_one_line_naming_the_cause(read, text, cause):
    with pytest.raises(InputError, match=rf"^\S+table.csv: .*{cause}.*\Z"):
        read(text)


def test_a_bad_row_costs_only_itself(read):
    rows = read(
        "id,ra,dec,run,camcol,field,stamp_size,priors\n"
        'a,1,2,94,1,12,51,"bulge_n: 4, sersic_n: [1, 2]"\nb,25:00:00,2,,,,,\nc,1,2,94,7,12,,\nd,,,,,,,\n'
        "e,1,2,,,,99999,\nf,1,2,,,,,bulge_n=4\n"
    ).rows
    assert rows["status"].tolist() == ["ok"] + ["bad_row"] * 5
    assert rows["priors"][0] == '{"bulge_n": 4, "sersic_n": [1, 2]}'
    causes = ["right ascension", "camcol '7'", "no position", "stamp_size '99999'", "not a mapping"]
    assert all(cause in reason for cause, reason in zip(causes, rows["reason"][1:], strict=True))


def test_columns_that_only_share_a_name_are_copied_and_not_used(read):
    targets = read("ra,dec,sigma,x,field,image,mask\n1,2,210.5,-3,G09,a.jpg,0\n")
    assert targets.roles == {"ra": "ra", "dec": "dec"}
    assert targets.other_columns()["input_sigma"][0] == 210.5


def test_real_tables(data):
    exported = read_targets(data / "catalogues/skyserver_export.csv")
    assert exported.rows["redshift"].isna().all() and "'z' (median 13.7) is a magnitude" in exported.notes[0]
    assert read_targets(data / "catalogues/skyserver_reply_xid_sp.txt").rows["redshift"][0] == 0.04559058
    third = read_targets(data / "catalogues/semicolons_sexagesimal.csv").rows.iloc[2]
    assert (third["id"], third["dec"]) == ("IC0003", pytest.approx(-0.415222, abs=1e-6))
    with pytest.raises(InputError, match="spreadsheet"):
        read_targets(data / "catalogues/spreadsheet_damaged_ids.csv")


def test_check_shows_the_columns_the_problems_and_the_download(tmp_path, capsys):
    text = "Name,RAJ2000,DEJ2000,z,run,camcol,field\na,01:00:00,2,17,94,1,12\n"
    text += "b,1,2,18,94,1,13\nc,1,99,17,94,1,14\n"
    (tmp_path / "t.csv").write_text(text)
    assert main(["check", str(tmp_path / "t.csv"), "--sdss-root", "http://127.0.0.1:9"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    for part in (
        "RAJ2000 ra 01:00:00 = 15.000000 deg",
        "is a magnitude",
        "c: DEJ2000 '99'",
        "2 fields",
        "8 MB",
    ):
        assert part in shown
