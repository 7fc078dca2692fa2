"""Edits on small modules, apart from any rule."""

import ast
import subprocess
import sys

import libcst as cst
import pytest

from migrate_responses.files.documents import open_document
from migrate_responses.rewrite.edits import (
    Append,
    CannotRewrite,
    Helper,
    Imported,
    Items,
    Known,
    Replace,
    Unused,
    Wrap,
    remove,
    text,
)
from migrate_responses.rewrite.files import rewrite
from migrate_responses.rewrite.imports import Imports
from migrate_responses.rewrite.placement import Placement
from migrate_responses.rewrite.statements import reflow
from migrate_responses.rewrite.style import Style
from migrate_responses.syntax.blanking import blank
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Tree

OMIT = Imported("openai", "omit")
TWICE = Helper("_twice", lambda _: "def _twice(n: int) -> int:\n    return max(n, 2 * n)\n")


def edited(code, edit, *targets, kind=cst.BaseExpression):
    """The code after `edit` of each node of this kind whose text is among the targets."""
    source, tree = Source("app.py", open_document("app.py", code.encode())), Tree()
    parts = [(source.top, None)]
    for part, parent in parts:
        root = tree.parse(part, parent)
        parts += [(inner, root) for inner in part.inner]
    nodes = [n for n in tree.order if isinstance(n, kind) and tree.text(n).strip("()") in targets]
    assert nodes
    style = Style(source, lambda path: "")
    return rewrite(Placement(Imports(tree, source), style, "own".__eq__, None), map(edit, nodes))


def using(piece):
    return lambda node: Replace(node, (piece,))


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ('f"{d["k"]}" # c', 'f"{d["""]}"    '),
        ('f"{a # }"\n}" + b', 'f"{a      }" + b'),
        ("t'{a!r:>{w}}{{#'", 't"{a}"""{w}"""""'),
        ("""rf'''{f"{'#'}"}'''""", 'rf"""{f"{"""}"}"""'),
        ('if"{": a', 'if""": a'),
        ('f"\\N{DASH}{a}"', 'f"""""""""{a}"'),
    ],
)
def test_only_the_fields_of_a_string_show(code, shown):
    assert blank(code, show_fields=True) == shown


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("y = old.b", "a or c", "y = (a or c).b"),
        ("y = not old", "a == c", "y = not a == c"),
        ("y = b and old", "a or c", "y = b and (a or c)"),
        ("y = b or old", "a and c", "y = b or (a and c)"),
        ("y = [*old]", "a if b else c", "y = [*(a if b else c)]"),
        ("y = f(old)", "a if b else c", "y = f(a if b else c)"),
        ("y = (old or b).c", "a", "y = a.c"),
        ("y = (old)", "a", "y = (a)"),
        ("y = f'{old = } {old=:3}'", "a", "y = f'old = {a!r} old={a:3}'"),
        ("y = f'{old}'", '{"a": 1}', """y = f'{ {"a": 1}}'"""),
        ('y = f"{old!r}"', 'a["b"]', '''y = f"{a['b']!r}"'''),
    ],
)
def test_parentheses_and_quotes_suit_the_place(before, new, after):
    target = "old or b" if "old or b" in before else "old"
    assert edited(before, lambda node: text(node, new), target) == after


@pytest.mark.parametrize("code", ["""f"{f'{old}'}\"""", "f(old=1, new=2)"])
def test_what_would_not_run_is_refused(code):
    with pytest.raises(CannotRewrite):
        edited(code, lambda node: text(node, "new" if "new" in code else 'a["b"]'), "old")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(old)", "f()"),
        ("f(old, a)", "f(a)"),
        ("f(a, old,)", "f(a,)"),
        ("f(a,\n  old)", "f(a)"),
        ("f(a, \\\n  old, b)", "f(a, b)"),
        ("f(\n    a,\n    old  # why\n)", "f(\n    a\n    # why\n)"),
        ("f(\n    old,\n    a,\n)", "f(\n    a,\n)"),
        ("y = (a, old)", "y = (a,)"),
    ],
)
def test_an_item_goes_with_its_comma(before, after):
    assert edited(before, Items, "old", kind=cst.Arg | cst.Element) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f()", "f(new)"),
        ("f(a,  # why\n  b)", "f(a,  # why\n  b,\n  new)"),
        ("f(\n\ta  # why\n)", "f(\n\ta,  # why\n\tnew\n)"),
        (f"f({'a' * 84})", f"f(\n    {'a' * 84},\n    new,\n)"),
        (f"f({'a' * 130})", f"f({'a' * 130}, new)"),
    ],
)
def test_an_item_comes_in_the_manner_of_the_others(before, after):
    target = before.strip("()")
    assert edited(before, lambda node: Append(node, ("new",)), target, kind=cst.Call) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\n\nold\n\nb\n", "a\n\nb\n"),
        ("a\nold\n\n\nb\n", "a\n\n\nb\n"),
        ("old\n\na\n\nold\n", "a\n"),
        ("if a:\n    old\n\n    b\n", "if a:\n    b\n"),
        ("if a:\n    b\n\n    old\nelse:\n    c\n", "if a:\n    b\nelse:\n    c\n"),
        ("if a:\n    old\n    old  # why\nb\n", "if a:\n    pass  # why\nb\n"),
        ("a\nold  # why\nb\n", "a\n# why\nb\n"),
        ("old; a; old; b; old\n", "a; b\n"),
        ("if a: old; old\n", "if a: pass\n"),
        ('a = """\n\n"""\nold\n\nb', 'a = """\n\n"""\n\nb'),
    ],
)
def test_a_statement_goes_without_a_trace(before, after):
    assert edited(before, remove, "old", kind=cst.Expr) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("if old:\n    a\nelse:\n    b  # why\n", "# why\na\n"),
        ("if not old:\n    a\nelif c:\n    b\nelse:\n    d\n", "if c:\n    b\nelse:\n    d\n"),
        ("if old: a\n", "a\n"),
        ('if old:\n    a = """\n    b"""\n', 'a = """\n    b"""\n'),
        ("y = [a for a in b if old]\n", "y = [a for a in b]\n"),
        ("y = (a if old else b).c\n", "y = a.c\n"),
        ("y = f((a or c) if old else b)\n", "y = f(a or c)\n"),
        ("if old and (a or b):\n    c\n", "if a or b:\n    c\n"),
    ],
)
def test_a_certain_test_is_folded(before, after):
    assert edited(before, lambda node: Known(node, True), "old") == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import openai as ai\nold\n", "import openai as ai\nai.omit\n"),
        ("from openai import A, z\nold\n", "from openai import A, omit, z\nomit\n"),
        (
            "import os\n\nimport own\nold\n",
            "import os\n\nfrom openai import omit\n\nimport own\nomit\n",
        ),
        (
            "from openai import A as B\nfrom loguru import logger\nold\n",
            "from openai import A as B\nfrom openai import omit\nfrom loguru import logger\nomit\n",
        ),
        ("#!/bin/python\nold\n", "#!/bin/python\nfrom openai import omit\n\nomit\n"),
        (
            '"""Doc."""\n\ndef f():\n    old\n',
            '"""Doc."""\n\nfrom openai import omit\n\n\ndef f():\n    omit\n',
        ),
        (
            "import os\nsetup()\nfrom openai import A as B\nold\n",
            "import os\nsetup()\nfrom openai import A as B\nfrom openai import omit\nomit\n",
        ),
        (
            "from openai import A\ndef f(omit):\n    old\n",
            "from openai import A\nfrom openai import omit as openai_omit\n"
            "def f(omit):\n    openai_omit\n",
        ),
        (
            "def f():\n    from openai import A\n    old\n",
            "def f():\n    from openai import A, omit\n    omit\n",
        ),
        (
            "try:\n    from openai import A\nexcept E:\n    pass\nold\n",
            "try:\n    from openai import A, omit\nexcept E:\n    pass\nomit\n",
        ),
        (
            "def f():\n    import openai\n\ndef g():\n    old\n",
            "def f():\n    import openai\n\ndef g():\n    from openai import omit\n\n    omit\n",
        ),
        (
            "def f():\n    import openai\n\ndef g():\n    if a:\n        old\n"
            "    elif b:\n        pass\n    else:\n        old\n",
            "def f():\n    import openai\n\ndef g():\n"
            "    if a:\n        from openai import omit\n\n        omit\n"
            "    elif b:\n        pass\n"
            "    else:\n        from openai import omit\n\n        omit\n",
        ),
    ],
)
def test_an_import_goes_where_it_belongs(before, after):
    assert edited(before, using(OMIT), "old") == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from typing import Old\n\ny: Old  # Old\n", "y: int  # Old\n"),
        ("from typing import A, \\\n    Old\ny: Old\n", "from typing import A\ny: int\n"),
        ("from own import Old\ny: Old\n", "from own import Old\ny: int\n"),
        (
            "from typing import Old\ny: Old\nz: 'Old'\n",
            "from typing import Old\ny: int\nz: 'Old'\n",
        ),
        (
            "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from openai import Old\n\n"
            "y: Old\n",
            "y: int\n",
        ),
    ],
)
def test_an_import_goes_with_its_last_use(before, after):
    def retype(annotation):
        return text(annotation.annotation, "int")

    assert edited(before, retype, ": Old", kind=cst.Annotation) == after


def test_comments_in_a_column_stay_in_it():
    code = "f(\n    old,     # one\n    others,  # two\n)\n"
    assert edited(code, lambda node: text(node, "newer"), "old") == code.replace("old,  ", "newer,")


def test_an_assignment_goes_with_its_last_use():
    def edit(node):
        return Unused(node.target, "old") if isinstance(node, cst.AssignTarget) else Items(node)

    code = "old = 1; a = 2\nf(old)\n"
    assert edited(code, edit, "old =", "old", kind=cst.AssignTarget | cst.Arg) == "a = 2\nf()\n"


def doubled(code):
    return edited(code, lambda node: Wrap(node, (TWICE, "("), (")",)), "old")


def test_a_helper_goes_above_the_comments_of_its_first_user():
    helper = "def _twice(n: int) -> int:\n\treturn max(n, 2 * n)\n"
    user = "# Why.\n@cache\ndef f():\n\treturn {}\n"
    expected = f"a = 1\n\n\n{helper}\n\n{user.format('_twice(old)')}"
    assert doubled(f"a = 1\n{user.format('old')}") == expected


def test_a_helper_from_an_earlier_run_is_used_again_however_it_is_laid_out():
    helper = "def _twice(\n  n: int,\n) -> int:\n  return max(n, 2*n)\n"
    assert doubled(f"{helper}old\n") == f"{helper}_twice(old)\n"
    assert doubled(f"def f(): old\n{helper}") == f"def f(): _twice(old)\n{helper}"
    assert "_twice_2(old)" in doubled(f"old\n{helper}")
    assert "_twice_2(old)" in doubled(f"{helper.replace('2', '3')}old\n")


def test_a_helper_is_indented_like_a_block_and_not_like_parameters():
    result = edited("def f(\n        a,\n):\n    old\n", using(TWICE), "old")
    assert "\n    return max(" in result


def test_a_helper_does_not_take_a_variable_for_a_builtin():
    assert "return builtins_max(n, 2 * n)" in doubled("max = 3\nold\n")


ITEMS = 'model=model, messages=[{"role": "user", "content": question}], temperature=0.25'
FORMATTED = f"""\
reply = client.create({ITEMS})
reply = await client.create({ITEMS}, seed=1,)
text = Client().chat.create({ITEMS}).choices[0].text
reply = client.create(
    model=model,  # the cheap one
    messages=earlier + [first_question_of_the_user, answer_of_the_model, second_question, third],
)
"""


def formatted(code):
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "-"]
    return subprocess.run(command, input=code, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("after", [")", ", usage=True)"])
def test_a_wrapped_call_is_laid_out_as_ruff_would(after):
    code = formatted(FORMATTED)
    calls = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
    targets = [ast.get_source_segment(code, call).strip("()") for call in calls if call.keywords]
    result = edited(code, lambda node: Wrap(node, ("convert(",), (after,)), *targets, kind=cst.Call)
    assert result.count("convert(") == 4
    assert result == formatted(result)


def test_an_annotation_that_was_opened_for_a_long_call_closes_again():
    call = "a_client_with_a_long_name.chat.completions.create"
    code = formatted(f"response: AsyncIterator[ChatCompletionChunk] = await {call}(\n    a,\n)\n")
    assert "[\n" in code
    result = edited(code, using("route"), call)
    assert result == "response: AsyncIterator[ChatCompletionChunk] = await route(\n    a,\n)\n"


def test_a_line_that_is_added_below_leaves_the_comment_with_its_statement():
    def add(node):
        return Wrap(node, (), ("\nb = 2",))

    assert edited("a = 1  # one\nc\n", add, "a = 1", kind=cst.SimpleStatementLine) == (
        "a = 1  # one\nb = 2\nc\n"
    )


def test_without_magic_commas_what_fits_is_joined_and_tuples_stay():
    code = "a = f(\n    b,\n    (c,),\n    d[e,],\n    [\n        g,\n    ],\n)\n"
    source = Source("app.py", open_document("app.py", code.encode()))
    style = Style(source, lambda path: "skip-magic-trailing-comma = true")
    assert reflow(code, style) == "a = f(b, (c,), d[e,], [g])\n"
