"""Recognising a document that was saved under a name that ends in .py."""

import re

_RETYPE = (
    "Renaming it does not make it Python. Copy your code into a Python editor, such as IDLE or "
    "VS Code, and save it there as {file}."
)
_EXPORT = (
    "In Jupyter choose File, Save and Export Notebook As, Executable Script; in Colab choose "
    "File, Download, Download .py. Hand that in as {file}."
)
_PLAIN_TEXT = "In TextEdit, choose Format, Make Plain Text. Or copy your code into a Python editor."
_NOTEBOOK = rb'\{\s*"(?=.*cells"\s*:)(?=.*nbformat"\s*:)'
_KINDS = [
    (rb"PK\x03\x04.*word/document", "a Word document", _RETYPE),
    (rb"PK\x03\x04.*opendocument\.text", "a LibreOffice document", _RETYPE),
    (rb"PK\x03\x04", "a zip file or an office document", _RETYPE),
    (rb"\xd0\xcf\x11\xe0", "a Word document, or another Office file", _RETYPE),
    (rb"%PDF-", "a PDF", _RETYPE),
    (rb"\x89PNG|\xff\xd8\xff", "a picture", _RETYPE),
    (rb"\{\\rtf", "a rich text (RTF) document", _PLAIN_TEXT + " Save it as {file}."),
    (_NOTEBOOK, "a Jupyter notebook", _EXPORT),
    (rb"(?i:<!doctype html|<html)", "a web page", _RETYPE),
]


def holds_notebook(data: bytes) -> bool:
    return bool(re.match(_NOTEBOOK, data.removeprefix(b"\xef\xbb\xbf").lstrip(), re.DOTALL))


def not_python(file: str, data: bytes) -> str:
    """What the file really is, and how to save it properly. Empty if it may be Python."""
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    for pattern, kind, fix in _KINDS:
        if re.match(pattern, data, re.DOTALL):
            return f"{file} is {kind}, not a Python file. {fix.format(file=file)}"
    return ""
