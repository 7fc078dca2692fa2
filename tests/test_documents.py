"""Files and notebooks become Python text, and come back with only the edit changed."""

import ast
import json

import pytest

from migrate_responses.files.documents import CELL_END, Unreadable, open_document


def notebook(*sources, language="python", **layout):
    cells = [{"cell_type": "markdown", "source": ["old café"]}]
    for source in sources:
        lines = source.splitlines(keepends=True)
        cells.append({"cell_type": "code", "outputs": [{"source": "old"}], "source": lines})
    content = {"cells": cells, "metadata": {"kernelspec": {"language": language}}}
    return json.dumps(content, **layout).encode()


def edit(path, data, old, new):
    document = open_document(path, data)
    assert document.encode(document.text) == data
    assert "\r" not in document.text
    ast.parse(document.text)
    return document.encode(document.text.replace(old, new))


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(b"", id="empty"),
        pytest.param(b"old = 1", id="no-final-newline"),
        pytest.param(b"\xef\xbb\xbfold = 1\n", id="bom"),
        pytest.param(b"a = 1\r\nold = 2\r\n", id="crlf"),
        pytest.param(b"a = 1\rold = 2\r", id="cr"),
        pytest.param(b"a = 1\r\nold = 2\nb = 3\r\n\n\r\nc = old", id="mixed"),
        pytest.param(b"# coding: latin-1\nold = '\xe9'\n", id="coding-line"),
        pytest.param(b"# note\r# coding: latin-1\rold = '\xe9'\r", id="coding-line-after-cr"),
        pytest.param("\x0cold = '\u2028\x85🙂'\r\n".encode(), id="other-separators"),
    ],
)
def test_a_script_keeps_every_other_byte(data):
    assert edit("a.py", data, "old", "new") == data.replace(b"old", b"new")


def test_inserted_lines_take_their_neighbours_ending():
    data = b"a = 1\nb = 2\r\nc = 3\n"
    assert edit("a.py", data, "b = 2\n", "b = 2\nx = 0\n") == b"a = 1\nb = 2\r\nx = 0\r\nc = 3\n"
    assert edit("a.py", data, "a = 1\n", "x = 0\na = 1\n") == b"x = 0\n" + data
    assert edit("a.py", data, "b = 2\n", "") == b"a = 1\nc = 3\n"


def test_frequent_lines_between_edits_keep_their_ending():
    data = b"".join(b"old_%d = 0\n\r\n" % n for n in range(300))
    assert edit("a.py", data, "old", "x = 0\nnew") == data.replace(b"old", b"x = 0\nnew")


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("a.py", b"a = 1\0", "NUL"),
        ("a.py", b"a = '\xe9'", "bad encoding"),
        ("a.py", b"\n\n\na = '\xe9'", "bad encoding"),
        ("a.py", b"# coding: klingon\n", "bad encoding"),
        ("a.py", b"# coding: hex\n", "bad encoding"),
        ("a.ipynb", b'{"cells": "\xe9"}', "bad encoding"),
        ("a.ipynb", b'{"cells": [', "broken notebook JSON"),
        ("a.ipynb", b"[]", "broken notebook JSON"),
        ("a.ipynb", b'{"worksheets": []}', "nbformat 4"),
        ("a.ipynb", b'{"cells": [{"cell_type": "code", "source": [1]}]}', "broken notebook JSON"),
        ("a.ipynb", notebook(CELL_END), "reserved"),
    ],
)
def test_unreadable_files_name_the_cause(path, data, cause):
    with pytest.raises(Unreadable, match=cause):
        open_document(path, data)


@pytest.mark.parametrize(
    "layout",
    [{}, {"indent": 1, "ensure_ascii": False}, {"indent": "\t"}, {"separators": (",", ":")}],
)
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_a_notebook_keeps_its_layout(layout, end):
    def build(line):
        data = notebook("a = 'é'", "", f"b = '🙂'\n{line}\n", **layout)
        return b"\xef\xbb\xbf" * (end != b"\n") + data.replace(b"\n", end)

    assert edit("a.ipynb", build("x = 'é'"), "x =", "y = 1\nz =") == build("y = 1\nz = 'é'")


def test_a_cell_of_one_line_grows_and_empties():
    data = notebook("x = 1", indent=1)
    assert edit("a.ipynb", data, "x = 1", "x = 1\ny = 2") == notebook("x = 1\ny = 2", indent=1)
    assert edit("a.ipynb", data, "x = 1\n", "") == notebook("", indent=1)


def test_a_string_source_keeps_its_escapes_and_line_ends():
    data = rb'{"cells": [{"source": "a = 1 \u003c 2\r\nold = \"\/\\n\"", "cell_type": "code"}]}'
    assert edit("a.ipynb", data, "old", "b = 1\nnew") == data.replace(b"old", rb"b = 1\r\nnew")


@pytest.mark.parametrize(
    "source",
    [
        "%pip install openai\nvalue = 1",
        "!echo it's (open \\\n  more\nvalue = 1",
        "pip install openai\nvalue = 1",
        "if True:\n    !ls\nvalue = 1",
        "files = !ls\na, b = %sx ls\nvalue = 1",
        "len?\n??len\nvalue = 1",
        "%%time\nvalue = 1",
        "# title\n%%capture out\n!ls\nvalue = 1",
        "%time value = 1",
        "%timeit -n 1 -r1 print(value)",
        "result = %time print(value)",
        "%time for n in range(3): pass\nvalue = 1",
        'text = """\n%d value\n!value\n"""',
        "rest = (7\n% value\n!= 1)",
        "rest = 7 \\\n% value",
        "value = 1  # why?",
    ],
)
def test_python_among_magics_can_be_edited(source):
    expected = notebook(source.replace("value", "other"))
    assert edit("a.ipynb", notebook(source), "value", "other") == expected


@pytest.mark.parametrize("source", ["%%bash\nx = 1\n\nls (", "x = 1\nnot (python", "  x = 1"])
def test_a_cell_that_is_not_python_is_hidden(source):
    assert edit("a.ipynb", notebook(source, "x = 1"), "x = 1", "x = 2") == notebook(source, "x = 2")


def test_a_broken_cell_that_may_hold_a_call_stays_visible():
    source = "client.chat.completions.create("
    assert open_document("a.ipynb", notebook(source)).text == f"{source}\n{CELL_END}\n"


def test_variables_that_a_magic_uses_stay_visible():
    data = notebook("!echo {reply.id} $other plain\n%store kept")
    names = ast.walk(ast.parse(open_document("a.ipynb", data).text))
    found = {node.id for node in names if isinstance(node, ast.Name)}
    assert {name for name in found if "magic" not in name} == {"reply", "other", "kept"}


def test_a_cell_magic_stays_first():
    document = open_document("a.ipynb", notebook("%%time\nx = 1"))
    assert document.encode("import os\n" + document.text) == notebook("%%time\nimport os\nx = 1")


def test_a_timed_statement_stays_one_logical_line():
    data = notebook("%time f(a)\ng()")
    assert edit("a.ipynb", data, "(a)", "(\n  a\n)") == notebook("%time f( \\\n  a \\\n)\ng()")


@pytest.mark.parametrize("source", ["%%bash\nls", "!echo {x}"])
def test_an_edit_to_a_disguise_is_refused(source):
    with pytest.raises(ValueError, match="an edit fell in"):
        edit("a.ipynb", notebook(source), "__(", "__(1, ")


def test_lines_are_located_in_their_cells():
    document = open_document("a.ipynb", notebook("%%bash\nls\n", "!a \\\n b\nx = 1"))
    line = document.text.split("\n").index("x = 1") + 1
    assert [document.locate(1), document.locate(line)] == [(2, 1), (3, 3)]
    assert [document.written(2), document.written(line)] == ["ls", "x = 1"]
    script = open_document("a.py", b"a\r\nb\r\n")
    assert (script.locate(2), script.written(2)) == ((None, 2), "b")


def test_a_notebook_in_another_language_is_empty():
    data = notebook("x <- 1", language="R")
    document = open_document("a.ipynb", data)
    assert (document.text, document.encode("")) == ("", data)
