"""Any file is migrated with every other byte kept, or named and left alone."""

import errno
import json
import os
import re
import subprocess

import pytest
from click.testing import CliRunner
from shell import COMMAND, git, lay_out, run, snapshot

from migrate_responses.cli import main
from migrate_responses.rewrite import files
from migrate_responses.syntax import limits
from support.programs import migrate

HEAD = "from openai import OpenAI\n\nclient = OpenAI()\n"
CHAT, RESPONSES = "client.chat.completions.create", "client.responses.create"
CALL = f'{CHAT}(model="o3", messages=[])'
BLOCKED = f'{CHAT}(model="o3", messages=[], seed=1)'
KEEP = "# migrate-responses: keep (unsupported-parameter)"
SPELLINGS = {
    "CALL": (CALL, f'{RESPONSES}(model="o3", input=[], store=False)'),
    "TEXT": ("choices[0].message.content.strip()", "output_text.strip()"),
    "TALL": (
        f'{CHAT}(\n\tmodel="o3",\n\tmessages=[],\n)',
        f'{RESPONSES}(\n\tmodel="o3",\n\tinput=[],\n\tstore=False,\n)',
    ),
}
USUAL = "r = TALL\nprint(r.TEXT)\n"
PROMPT = "(\n" + '    "word "\n' * 2000 + ")"

# Each is a program with the words of SPELLINGS in it, and the way in which it is saved.
ODD = {
    "bom.py": (USUAL, lambda text: text.encode("utf-8-sig")),
    "crlf.py": (USUAL, lambda text: text.replace("\n", "\r\n").encode()),
    "cr.py": (USUAL, lambda text: text.replace("\n", "\r").encode()),
    "mixed.py": (USUAL, lambda text: text.replace(",\n", ",\r\n").encode()),
    "latin.py": (f"# é\n{USUAL}", lambda text: f"# coding: latin-1\n{text}".encode("latin-1")),
    "emoji.py": ("print('🙂', CALL.TEXT)  # 🙂\n", str.encode),
    "tabs.py": ("class A:\n\tdef f(self):\n\t\treturn CALL.TEXT\n", str.encode),
    "two_spaces.py": (USUAL, lambda text: text.replace("\t", "  ").encode()),
    "no_final_newline.py": ("def f():\n    return CALL.TEXT", str.encode),
    "form_feeds.py": ("\f\n\fdef f():\n\f    return CALL.TEXT\n\f\n\fr = CALL\n", str.encode),
    "spaced_except.py": ("try :\n    CALL\nexcept OSError :\n    pass\n", str.encode),
    "continuations.py": ("def f():\n    r = \\\nCALL\n    return \\\n  r.TEXT\n", str.encode),
    "semicolons.py": ("r = CALL ; print(r.TEXT);\n", str.encode),
    "one_line.py": ("def f(): return CALL.TEXT\nif f: r = CALL; print(r.TEXT)\n", str.encode),
    "margin_comment.py": ("class A:\n# why\n    def f(self):\n#\n        CALL\n", str.encode),
    "nested_quotes.py": ('a = f"{b["#"]} {b["("]}"\ndef f():\n    f"{CALL.TEXT}"\n', str.encode),
    "long_field.py": ('a = f"{\nb  # it\'s "\n}"\ndef f():\n    return CALL.TEXT\n', str.encode),
    "generics.py": ("type A[T] = list[T]\ndef f[T = int](a: T):\n    CALL\n", str.encode),
    "template.py": ('def g():\n    t"{b["("]}"\ndef f():\n    CALL\n', str.encode),
    "prompt.py": (f"PROMPT = {PROMPT}\n{USUAL}", str.encode),
    "a folder/café [v2] (old).py": (USUAL, str.encode),
}
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def saved(name, migrated):
    text, save = ODD[name]
    for word, spellings in SPELLINGS.items():
        text = text.replace(word, spellings[migrated])
    return save(HEAD + text)


def notebook(*cells):
    listed = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": listed, "nbformat": 4}, indent=1)


def report(folder, *arguments):
    done = run(folder, "--format", "json", *arguments)
    return done.returncode, json.loads(done.stdout)


@pytest.fixture(scope="module")
def odd_trees(tmp_path_factory):
    """All the odd files after `--write`, and after the piped diff, under an ASCII locale."""
    given = {name: saved(name, migrated=False) for name in ODD}
    written, patched = (lay_out(tmp_path_factory.mktemp("odd"), given) for _ in range(2))
    assert run(written, "--write", **ASCII).returncode == 0
    git(patched, "init")
    diff = subprocess.run([COMMAND], cwd=patched, env=os.environ | ASCII, capture_output=True)
    git(patched, "apply", given=diff.stdout)
    return snapshot(written), snapshot(patched)


@pytest.mark.parametrize("name", ODD)
def test_an_odd_file_keeps_every_other_byte(odd_trees, name):
    written, patched = odd_trees
    assert written[name] == patched[name] == saved(name, migrated=True)
    assert written.keys() == ODD.keys()


def test_a_long_prompt_moves_whole():
    messages = f'[{{"role": "system", "content": {PROMPT}}}, {{"role": "user", "content": "Hi"}}]'
    result = migrate({"a.py": f'{HEAD}{CHAT}(model="o3", messages={messages})\n'}).files["a.py"]
    assert f'instructions={PROMPT}, input="Hi"' in result


# Each has the line to name, if one is to blame, and a word of the reason.
BROKEN = {
    "nul.py": (f"{HEAD}{CALL}\n\0", None, "NUL"),
    "cut.ipynb": (notebook(HEAD, CALL)[:-9], None, "broken notebook"),
    "cell.ipynb": (notebook(HEAD, f"{CALL}\nprint 1"), 2, "syntax"),
    "top.py": (f"{HEAD}{CALL}\nprint 1\n", 5, "syntax"),
    "unused.py": (f"{HEAD}{CALL}\nclass A:\n    def f():\n        1 +\n", 7, "syntax"),
    "beside_blocked.py": (f"{HEAD}{BLOCKED}\ndef f():\n    print 1\n", 6, "syntax"),
    "beside_newer.py": (f"{HEAD}type A = int\n{CALL}\ndef f():\n    print 1\n", 7, "syntax"),
    "handlers.py": (f"{HEAD}try: {CALL}\nexcept: pass\nexcept OSError: pass\n", 5, "syntax"),
    "bytes.py": (f"{HEAD}{CALL}\na = 'b' b'c'\n", 5, "syntax"),
    "open_bracket.py": (f"{HEAD}def f():\n    g(\ndef h():\n    {CALL}\n", 5, "syntax"),
    "open_field.py": (f'{HEAD}a = f"{{b"\n{CALL}\n', 4, "syntax"),
    "stray_quotes.py": (f'{HEAD}def f():\n    """\n    {CALL}\n    """Doc."""\n', 7, "syntax"),
    "terms.py": (f"{HEAD}{CALL}\na = {'1 + ' * 50_000}1\n", None, "operators"),
    "calls.py": (f"{HEAD}{CALL}\na = f{'()' * 50_000}\n", None, "operators"),
    "in_a_field.py": (f"{HEAD}{CALL}\na = f'{{{'-' * 50_000}1}}'\n", None, "operators"),
    "brackets.py": (f"{HEAD}{CALL}\na = {'[' * 10_000}{']' * 10_000}\n", None, "brackets"),
    "strings.py": (f"{HEAD}{CALL}\na = " + "'a' " * 3001, None, "strings"),
    "branches.py": (f"{HEAD}if a: {CALL}\n" + "elif a: pass\n" * 50_000, None, "branches"),
}


@pytest.fixture(scope="module")
def broken_tree(tmp_path_factory):
    given = {name: text for name, (text, _, _) in BROKEN.items()} | {"good.py": HEAD + CALL}
    root = lay_out(tmp_path_factory.mktemp("broken"), given)
    return *report(root, "--write", "--mark", "--check"), snapshot(root)


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_named_and_the_rest_goes_on(broken_tree, name):
    (status, found, after), (text, line, reason) = broken_tree, BROKEN[name]
    named = [f for f in found["findings"] if (f["path"], f["code"]) == (name, "not-analysed")]
    lines = [finding["line"] for finding in named if reason in finding["message"]]
    assert line in lines if line else lines
    assert (status, after[name]) == (1, text.encode())
    assert RESPONSES in after["good.py"].decode()


def test_a_line_break_within_async_for_is_migrated_or_named(tmp_path):
    """LibCST's own validation fails on it, and only the command does without that."""
    before, after = (f"{HEAD}{c}\na = (b async\nfor b in c)\n" for c in SPELLINGS["CALL"])
    run(lay_out(tmp_path, {"a.py": before}), "--write")
    assert snapshot(tmp_path) == {"a.py": after.encode()}
    in_this_process = migrate({"a.py": before})
    assert (in_this_process.codes(), in_this_process.files["a.py"]) == ({"not-analysed"}, before)


def test_a_syntax_error_alone_fails_the_check(tmp_path):
    lay_out(tmp_path, {"a.py": f"{HEAD}{BLOCKED}  {KEEP}\ndef f():\n    print 1\n"})
    assert run(tmp_path, "--check").returncode == 1


@pytest.mark.parametrize(
    "code",
    [
        pytest.param("a = " + "b + " * (limits.MOST_OPERATORS - 1) + "b", id="operators"),
        pytest.param("a = b" + ".c()" * (limits.MOST_OPERATORS // 2), id="methods"),
        pytest.param("a = " + "[" * limits.MOST_BRACKETS + "]" * limits.MOST_BRACKETS, id="nested"),
        pytest.param("a = " + "'b' " * limits.MOST_STRINGS, id="strings"),
        pytest.param("if a: pass" + "\nelif a: pass" * limits.MOST_BRANCHES, id="branches"),
    ],
)
def test_code_at_a_limit_is_migrated(code):
    before, after = (f"{HEAD}{code}\n{call}\n" for call in SPELLINGS["CALL"])
    assert migrate({"a.py": before}).files["a.py"] == after


def test_an_internal_error_names_its_file_and_spares_the_others(tmp_path, monkeypatch):
    def rewrite(placement, *others, real=files.rewrite):
        if placement.imports.source.path == "bad.py":
            raise KeyError("oops")
        return real(placement, *others)

    monkeypatch.setattr(files, "rewrite", rewrite)
    monkeypatch.chdir(lay_out(tmp_path, {"bad.py": HEAD + CALL, "good.py": HEAD + CALL}))
    done = CliRunner().invoke(main, ["--write", "--format", "json"])
    blockers = [f for f in json.loads(done.stdout)["findings"] if f["severity"] == "blocker"]
    named = [(f["code"], f["path"]) for f in blockers]
    assert (done.exit_code, named) == (2, [("internal-error", "bad.py")])
    assert [RESPONSES in data.decode() for _, data in sorted(snapshot(tmp_path).items())] == [0, 1]


def test_a_call_that_cannot_be_rewritten_spares_the_others_in_its_file():
    stuck = f"""f"{{f'{{{CHAT}(model=m, messages=[], reasoning_effort=e).TEXT}}'}}"\n"""
    stuck = stuck.replace("TEXT", SPELLINGS["TEXT"][0])
    before, after = (HEAD + f"{call}\n" * 3 + f"{stuck}{call}\n" for call in SPELLINGS["CALL"])
    result = migrate({"a.py": before})
    assert (result.files["a.py"], result.codes()) == (after, {"cannot-rewrite"})


@pytest.mark.parametrize("mishap", ["full disk", "changed meanwhile"])
def test_a_unit_that_cannot_be_written_whole_is_untouched(tmp_path, monkeypatch, mishap):
    reader = "from a import r\nprint(r.choices[0].message.content)\n"
    expected = snapshot(lay_out(tmp_path, {"a.py": f"{HEAD}r = {CALL}\n", "b.py": reader}))

    def replace(source, target, real=os.replace):
        if str(target).endswith("b.py"):
            raise OSError(errno.ENOSPC, "No space left on device")
        real(source, target)

    def rewrite(placement, *others, real=files.rewrite):
        expected["b.py"] = f"{reader}# saved just now\n".encode()
        lay_out(tmp_path, {"b.py": expected["b.py"]})
        return real(placement, *others)

    patch = (os, "replace", replace) if mishap == "full disk" else (files, "rewrite", rewrite)
    monkeypatch.setattr(*patch)
    done = CliRunner().invoke(main, ["--write", str(tmp_path)])
    assert (done.exit_code, snapshot(tmp_path)) == (2, expected)
    assert "b.py" in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs modes and links")
def test_modes_stay_and_links_are_not_followed(tmp_path):
    lay_out(tmp_path, {"app/pyproject.toml": "", "app/a.py": HEAD + CALL, "b.py": HEAD + CALL})
    app = tmp_path / "app"
    (app / "a.py").chmod(0o751)
    (app / "out.py").symlink_to(tmp_path / "b.py")
    (app / "loop").symlink_to(app)
    assert report(app, "--write")[1]["summary"]["rewritten"] == 1
    assert (app / "a.py").stat().st_mode & 0o777 == 0o751
    assert (tmp_path / "b.py").read_text() == HEAD + CALL


@pytest.mark.parametrize(
    "code",
    [
        "# Why.\nKEEP\nr = BLOCKED  # and why",
        "if a:\n\tpass\nKEEP\nelif BLOCKED.id:\n\tpass",
        "def f():\n  KEEP\n  while (\n    BLOCKED.id\n  ):\n    pass",
        "KEEP\nwith a, \\\n  BLOCKED as b:\n    pass",
        "KEEP\nif a: BLOCKED; BLOCKED",
        "KEEP\nif a:\n    pass\nelse: BLOCKED",
        "try:\n    pass\nKEEP\nexcept OSError: BLOCKED",
        "match a:\n    KEEP\n    case 1 if BLOCKED.id:\n        pass",
        "class A:\n    KEEP\n    @a\n    @b(BLOCKED.id)\n    def f(self): pass",
        "KEEP\ndef f(): return BLOCKED.id",
        'KEEP\na = f"""\n{BLOCKED.id}"""',
        notebook(HEAD, "KEEP\nBLOCKED", "%%time\nKEEP\nBLOCKED", "KEEP\n%time r = BLOCKED"),
    ],
)
def test_a_mark_goes_where_it_counts_and_only_once(code):
    name, code = ("a.ipynb", code) if code.startswith("{") else ("a.py", HEAD + code)
    code = code.replace("BLOCKED", BLOCKED.replace('"', "'"))
    marked = migrate({name: re.sub(r'(?m)^[ "]*KEEP.*\n', "", code)}, "--mark")
    assert marked.files == {name: code.replace("KEEP", KEEP)}
    again = migrate(marked.files, "--mark")
    assert again.files == marked.files
    assert {site["status"] for site in again.report["sites"]} == {"skipped"}
