"""The manual against the schema, which tests/python/test_schema.py holds against the parser."""

import json
import re

import pytest
from support.program import ROOT

SCHEMA = json.loads((ROOT / "schema" / "case.schema.json").read_text())
MANUAL = (ROOT / "docs" / "case-file.md").read_text()


def words_of(schema):
    """Its keys, and the words that they may take, at any depth."""
    if isinstance(schema, list):
        return {word for part in schema for word in words_of(part)}
    if not isinstance(schema, dict):
        return set()
    if schema.get("$ref", "").endswith("time_table"):
        return set()  # It has a section of its own.
    if "$ref" in schema:
        return words_of(SCHEMA["definitions"][schema["$ref"].rsplit("/", 1)[1]])
    keys = schema.get("properties", {})
    parts = [*keys.values(), *(schema.get(name) for name in ("items", "allOf", "anyOf"))]
    return {*keys, *schema.get("enum", [])} | words_of(parts)


def missing_from(manual, table):
    """Those that stand nowhere as code in the table's own section."""
    (section,) = [part for part in manual.split("\n## ") if f"[{table}]" in part.partition("\n")[0]]
    code = " ".join(re.findall("`([^`\n]+)`", section))
    return words_of(SCHEMA["properties"][table]) - set(re.findall(r"[\w-]+", code))


@pytest.mark.parametrize("table", sorted(set(SCHEMA["properties"]) - {"version"}))
def test_every_key_and_word_of_the_schema_is_in_its_section_of_the_manual(table):
    assert missing_from(MANUAL, table) == set()


def test_every_key_of_a_table_of_time_is_in_the_manual():
    section = MANUAL.partition("### Tables")[2].partition("\n## ")[0]
    assert words_of(SCHEMA["definitions"]["time_table"]) <= set(re.findall(r"`(\w+)`", section))


def test_a_missing_key_would_be_found():
    assert "`version = 1`" in MANUAL
    assert missing_from(MANUAL.replace("`wall_model`", ""), "solver") == {"wall_model"}
