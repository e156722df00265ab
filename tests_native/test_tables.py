"""Generated files are current, and the registry covers what it should."""

import onnx
import pytest

import onnx_wgsl as ow
from onnx_wgsl.ops.registry import operators
from scripts import describe_operators, tables

LEFT_OUT = {"ImageDecoder", "RegexFullMatch", "StringConcat", "StringNormalizer", "StringSplit", "TfIdfVectorizer"}


def test_the_facts_about_onnx_are_those_of_the_installed_packages():
    for path, content in tables.tables().items():
        assert path.read_bytes() == content, "run scripts/tables.py"


def test_the_stubs_and_the_operator_page_are_current():
    for path, text in describe_operators.files().items():
        assert path.read_text("utf-8") == text, "run scripts/describe_operators.py"


def test_every_standard_operator_is_there_but_for_text_and_images():
    standard = {schema.name for schema in onnx.defs.get_all_schemas() if schema.domain == ""}
    assert standard - {name for domain, name in operators() if domain == ""} == LEFT_OUT | {
        "Constant"
    }  # which is read as data


@pytest.mark.parametrize("name", ["Conv", "Gelu", "MatMulNBits"])
def test_ops_document_themselves(name):
    function = getattr(ow.ops, name)
    assert function.__doc__
    assert "options" in function.__signature__.parameters
