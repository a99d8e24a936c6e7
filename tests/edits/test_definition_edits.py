import pytest

from tslint.intents import (
    AddDecorator,
    AddDefinition,
    AddMethod,
    AddParameter,
    AnnotateParameter,
    AnnotateReturn,
    DeclareAttribute,
    ListName,
    RemoveDecorator,
    RemoveParameter,
    Replace,
    keep,
    ref,
)


@pytest.mark.parametrize(
    ("intents", "before", "after"),
    [
        (lambda f: [AnnotateParameter(f, "a", "int")], "(x, a=1)", "(x, a: int = 1)"),
        (lambda f: [AnnotateParameter(f, "a", "int")], "(x, a = 1)", "(x, a: int = 1)"),
        (lambda f: [AnnotateParameter(f, "a", "int")], "(x, *, a: str)", "(x, *, a: int)"),
        (
            lambda f: [AnnotateParameter(f, "a", "T")],
            "(\n    a,\n    /,\n)",
            "(\n    a: T,\n    /,\n)",
        ),
        (lambda f: [AnnotateReturn(f, "int")], "()", "() -> int"),
        (lambda f: [AnnotateReturn(f, "int"), RemoveParameter(f, "a")], "(a)", "() -> int"),
        (lambda f: [AnnotateReturn(f, "int")], "(x=(1),  # )\n)", "(x=(1),  # )\n) -> int"),
        (lambda f: [AnnotateReturn(f, "int")], "(  # a\n)", "(  # a\n) -> int"),
        (lambda f: [AnnotateReturn(f, "int")], "(x) -> str", "(x) -> int"),
        (lambda f: [RemoveParameter(f, "*")], "(x, /, *, a=1)", "(x, /, a=1)"),
        (lambda f: [RemoveParameter(f, "a"), RemoveParameter(f, "k")], "(x, *a, **k)", "(x)"),
        (lambda f: [AddParameter(f, "b=1")], "(x, **k)", "(x, b=1, **k)"),
        (lambda f: [AddParameter(f, "b=1"), RemoveParameter(f, "k")], "(x, **k)", "(x, b=1)"),
        (lambda f: [AddParameter(f, "b"), AnnotateParameter(f, "a", "T")], "(a)", "(a: T, b)"),
    ],
)
def test_signature(styled, intents, before, after):
    file = styled(f"def f{before}:\n    pass\n")
    file.becomes(intents(file.stmt("def")), f"def f{after}:\n    pass\n")


def test_decorators(styled):
    file = styled("class A:\n    @old\n    @other\n    def f(x): pass\n")
    intents = [RemoveDecorator(file.expr("old")), AddDecorator(file.stmt("def"), "new")]
    file.becomes(intents, "class A:\n    @other\n    @new\n    def f(x): pass\n")


METHOD = "    # about f\n    def f(x):\n        pass\n"
NEW = '    __constants__ = ["b", "c"]\n    a: int\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (METHOD, f"{NEW}\n{METHOD}"),
        (f'    """Doc."""\n{METHOD}', f'    """Doc."""\n\n{NEW}\n{METHOD}'),
        (f"    z = 1\n\n{METHOD}", f"    z = 1\n{NEW}\n{METHOD}"),
        (
            "    a = 1\n    __constants__ = ['b']\n",
            "    a: int = 1\n    __constants__ = ['b', 'c']\n",
        ),
        (
            "    __constants__ = B.names + ('z',)\n",
            "    __constants__ = B.names + ('z', 'b', 'c',)\n    a: int\n",
        ),
    ],
)
def test_declarations(styled, before, after):
    file = styled(f"class A:\n{before}")
    owner = file.stmt("class")
    names = [ListName(owner, "__constants__", name) for name in "bc"]
    file.becomes([DeclareAttribute(owner, "a", "int"), *names], f"class A:\n{after}")


def test_added_method(styled):
    file = styled(f"class A:\n{METHOD}")
    intent = AddMethod(file.stmt("class"), "def g(self):\n    a()\n\n    b()")
    file.becomes([intent], f"class A:\n{METHOD}\n    def g(self):\n        a()\n\n        b()\n")


def test_definition_moves_to_module_level(styled):
    file = styled("import a\n\n\n# about\ndef f(x):\n    def g():\n        pass\n")
    inner = file.stmt("def g")
    expected = (
        "import a\n\n\ndef g():\n    pass\n\n\n# about\ndef f(x):\n    def g():\n        pass\n"
    )
    file.becomes([AddDefinition(inner, keep(inner))], expected)


@pytest.mark.parametrize(
    ("name", "before", "after", "spelling"),
    [
        ("torch.Tensor", "import torch as th\n", None, "th.Tensor"),
        ("torch.Tensor", "import torch\nfrom torch import Tensor\n", None, "Tensor"),
        (
            "torch.nn.functional.relu",
            "import torch\nfrom torch import nn\n",
            None,
            "nn.functional.relu",
        ),
        ("torch.nn.functional.relu", "import torch.nn.functional as F\n", None, "F.relu"),
        ("torch.bool", "import torch.nn\n", None, "torch.bool"),
        (
            "torch.bool",
            "import torch.nn as nn\n",
            "import torch\nimport torch.nn as nn\n",
            "torch.bool",
        ),
        ("typing.List", "import typing as t\n", None, "t.List"),
        ("typing.List", "from typing import *\n", None, "List"),
        (
            "typing.List",
            "from typing import Any, Set\n",
            "from typing import Any, List, Set\n",
            "List",
        ),
        (
            "typing.List",
            "from typing import (\n    Any,\n    Set,\n)\n",
            "from typing import (\n    Any,\n    List,\n    Set,\n)\n",
            "List",
        ),
        (
            "typing.List",
            "from typing import Any\nfrom typing import Set\n",
            "from typing import Any\nfrom typing import List\nfrom typing import Set\n",
            "List",
        ),
        ("typing.List", "import torch\n", "from typing import List\n\nimport torch\n", "List"),
        (
            "typing.List",
            "import os\nList = 1\n",
            "import os\nimport typing\nList = 1\n",
            "typing.List",
        ),
        ("math.pi", '"""Doc."""\nimport os\n', '"""Doc."""\nimport math\nimport os\n', "math.pi"),
        ("math.pi", "#!/bin/python\n", "#!/bin/python\nimport math\n\n\n", "math.pi"),
        (
            "math.pi",
            "from __future__ import annotations\nimport torch\n",
            "from __future__ import annotations\nimport math\n\nimport torch\n",
            "math.pi",
        ),
        ("shadow.Thing", "import shadow\n", "import shadow\nfrom shadow import Thing\n", "Thing"),
    ],
)
def test_names_are_spelled_as_the_file_does(sample, name, before, after, spelling):
    function = "def f(shadow):\n    return {}\n"
    file = sample(before + function.format("old"))
    file.becomes(
        [Replace(file.expr("old"), ref(name))], (after or before) + function.format(spelling)
    )


def test_shadowed_builtin_is_refused(sample):
    file = sample("def f(list):\n    return old\n")
    outcome = file.plan([Replace(file.expr("old"), ref("builtins.list"))])
    assert not outcome.texts
    assert "`list` is shadowed" in " ".join(outcome.failed.values())


def test_imports_of_several_fixes_share_a_line(sample):
    file = sample("import os\na, b\n")
    outcome = file.plan(
        [Replace(file.expr("a"), ref("typing.Set"))], [Replace(file.expr("b"), ref("typing.Any"))]
    )
    assert outcome.texts[file.path] == "import os\nfrom typing import Any, Set\nSet, Any\n"


OWN_DICT = "class Dict: ...\n"


@pytest.mark.parametrize(
    ("head", "others", "spelling"),
    [
        ("", {"user.py": "from sample import *"}, "Dict"),
        ("", {"user.py": "from typing import Dict\nfrom sample import *"}, "Dict"),
        ("", {"user.py": "from spaces import Dict\nimport sample"}, "Dict"),
        ("__all__ = ['f']\n", {"user.py": "from spaces import Dict\nfrom sample import *"}, "Dict"),
        ("", {"user.py": "from spaces import Dict\nfrom sample import *"}, "typing.Dict"),
        ("", {"user.py": "from spaces import *\nfrom sample import *"}, "typing.Dict"),
        ("", {"user.py": "from unknown import *\nfrom sample import *\nDict()"}, "typing.Dict"),
        ("", {"a.py": "from sample import *", "b.py": f"{OWN_DICT}from a import *"}, "typing.Dict"),
        ("from spaces import *\n", {}, "typing.Dict"),
        ("from typing import Dict\nfrom spaces import *\n", {}, "typing.Dict"),
        ("", {"user.py": f"{OWN_DICT}typing = 1\nfrom sample import *"}, None),
    ],
)
def test_a_new_import_changes_no_name_that_a_star_carries(sample, tmp_path, head, others, spelling):
    for name, text in {"spaces.py": OWN_DICT, **others}.items():
        (tmp_path / name).write_text(text)
    file = sample(f"{head}def f():\n    return old\n")
    texts = file.plan([Replace(file.expr("old"), ref("typing.Dict"))]).texts
    assert (texts[file.path].split()[-1] if texts else None) == spelling


def test_a_package_is_not_imported_earlier_than_the_script_does(sample):
    start = "import os\nos.environ['A'] = '1'\n"
    file = sample(f"{start}import torch.nn as nn\nold\n")
    expected = f"{start}import torch\nimport torch.nn as nn\ntorch.bool\n"
    file.becomes([Replace(file.expr("old"), ref("torch.bool"))], expected)
