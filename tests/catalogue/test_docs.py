from pathlib import Path

from phi_core.catalogue.docs import markdown


def test_the_reference_is_what_make_docs_writes():
    assert (Path(__file__).parents[2] / "docs/catalogue.md").read_text(encoding="utf-8") == markdown()
