import json

import pytest

from phi_core.errors import InputError, TransientError
from phi_core.sdss.field import PRESET_QUERIES
from phi_core.sdss.skyserver import ROW_LIMIT, SkyServer, prepare_query
from tests.sdss.servers import WEB_PAGE, Server, reply

THROTTLE = reply(b"#Table1\nerror_message\nERROR: Maximum 60 queries allowed per minute. Rejected query")


@pytest.fixture
def server(pauses):
    with Server() as server:
        server.answer = lambda sql: "ra,dec\n1,2\n"
        yield server


@pytest.mark.parametrize(
    "fault",
    [
        reply(json.dumps({"ErrorCode": 500, "ErrorMessage": "Invalid column name 'rah'."}).encode(), 500),
        reply(b"#Table1\nerror_message\n\"Invalid column name 'rah'.\"\n"),
    ],
)
def test_a_rejected_query_gives_the_servers_reason_at_once(server, fault):
    server.faults["sql"] = [fault]
    with pytest.raises(InputError, match=r"rejected the query: Invalid column name 'rah'\.$"):
        SkyServer(server.skyserver).query("SELECT rah")
    assert len(server.requests) == 1


def test_a_web_page_is_never_taken_for_a_table(server):
    server.faults["sql"] = [WEB_PAGE] * 9
    with pytest.raises(TransientError, match="web page"):
        SkyServer(server.skyserver).query("SELECT ra")


def test_a_throttled_query_is_repeated_after_a_pause(server, pauses):
    server.faults["sql"] = [THROTTLE] * 4
    assert SkyServer(server.skyserver).query("SELECT ra") == "ra,dec\n1,2\n"
    assert sum(pauses) > 60


def test_queries_keep_under_sixty_a_minute(server, pauses):
    service = SkyServer(server.skyserver)
    for _ in range(11):
        service.query("SELECT ra")
    assert sum(pauses) > 10


@pytest.mark.parametrize(
    ("text", "sql", "limit"),
    [
        ("-- mine\nselect ra, /* and */ dec\nFROM t;\n", f"select TOP {ROW_LIMIT} ra, dec FROM t", ROW_LIMIT),
        ("SELECT DISTINCT topology FROM t", f"SELECT DISTINCT TOP {ROW_LIMIT} topology FROM t", ROW_LIMIT),
        ("SELECT TOP(20) a FROM t WHERE b = 'x  --y'", "SELECT TOP(20) a FROM t WHERE b = 'x  --y'", 20),
    ],
)
def test_queries_are_put_on_one_line_with_an_explicit_limit(text, sql, limit):
    assert prepare_query(text) == (sql, limit)


def test_a_query_that_the_server_would_filter_out_is_refused():
    with pytest.raises(InputError, match="must start with SELECT"):
        prepare_query("WITH t AS (SELECT 1) SELECT * FROM t")


@pytest.mark.parametrize("name", PRESET_QUERIES)
def test_presets_pass_the_servers_filter(name):
    sql, _ = prepare_query(PRESET_QUERIES[name].read_text())
    assert (
        sql.count("SELECT") == 1 and ";" not in sql and "--" not in sql and sql.endswith("ORDER BY p.objID")
    )
