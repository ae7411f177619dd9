import ast
from pathlib import Path

import pytest

from onrecord.system import files


def without_docstrings(source):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    return tree


def test_comments_and_docstrings_do_not_count_as_code():
    plain = 'def f(x):\n    return x + "# a"\n'
    told = '"""About."""\n\n# Why.\ndef f(x):  # it\'s\n    """Does."""\n\n    return x + "# a"\n'
    assert files.bare_code(told) == files.bare_code(plain)
    assert files.bare_code(plain.replace("# a", "# b")) != files.bare_code(plain)


def test_every_name_and_string_of_our_code_counts():
    for path in Path(files.__file__).parents[1].glob("[mst]*/*.py"):
        source = path.read_text("utf-8")
        bare, tree = files.bare_code(source), without_docstrings(source)
        assert all(node.id in bare for node in ast.walk(tree) if isinstance(node, ast.Name)), path
        texts = (n.value for n in ast.walk(tree) if isinstance(n, ast.Constant))
        assert all(t in bare for t in texts if isinstance(t, str) and t in source), path


def test_a_digest_of_code_that_does_not_exist_is_an_error():
    with pytest.raises(LookupError, match="no module or package gone"):
        files.source_digest("match", "gone")
