import os

import pytest

from tslint.project import SourceError, TslintError
from tslint.project.searches import Search


def listed(project, folder=""):
    root = project.settings.root
    return [path.relative_to(root).as_posix() for path in project.listing(root / folder).files]


def test_gitignore_files_are_honoured_as_git_does(tree):
    project = tree(
        {
            ".gitignore": b"\xef\xbb\xbfbuild/\r\ngen_*.py\r\n/top.py\r\n!\r\n",
            ".git/info/exclude": "mine.py",
            "pkg/.gitignore": "!gen_kept.py",
            **dict.fromkeys(["top.py", "mine.py", "build/a.py", "notes.txt", "été 1.ipynb"], ""),
            **dict.fromkeys(["pkg/top.py", "pkg/gen_a.py", "pkg/gen_kept.py"], ""),
        }
    )
    assert listed(project) == ["pkg/gen_kept.py", "pkg/top.py", "été 1.ipynb"]
    assert listed(project, "pkg") == ["pkg/gen_kept.py", "pkg/top.py"]
    assert listed(project, "build") == ["build/a.py"]


def test_environments_are_skipped_whatever_their_name(tree):
    names = ["x/pyvenv.cfg", "x/a.py", "y/conda-meta/history", "y/a.py", "env/cartpole.py"]
    assert listed(tree(dict.fromkeys(names, ""))) == ["env/cartpole.py"]


def test_excludes_hold_for_a_named_file_and_a_named_folder(tree):
    project = tree({"vendor/deep/a.py": "", "b.py": ""}, exclude=["vendor"])
    assert listed(project) == ["b.py"]
    assert listed(project, "vendor/deep") == []
    assert project.excludes(tree.root / "vendor/deep/a.py")


def test_links_give_no_loop_and_no_file_twice(tree):
    tree({"a.py": "", "../outside.py": ""})
    links = {"loop": ".", "self.py": "self.py", "twin.py": "a.py", "out.py": "../outside.py"}
    for name, target in links.items():
        (tree.root / name).symlink_to(target)
    assert listed(tree()) == ["a.py", "out.py"]


def test_what_cannot_be_read_says_why(tree):
    project = tree()
    os.mkfifo(tree.root / "pipe.py")
    (tree.root / "self.py").symlink_to("self.py")
    with pytest.raises(SourceError, match="not a regular file"):
        project.source(tree.root / "pipe.py")
    with pytest.raises(SourceError, match="symbolic links"):
        project.source(tree.root / "self.py")


def test_the_users_of_a_name_and_of_an_attribute(tree):
    files = {
        "home.py": "def größe(): ...",
        "star.py": "from home import *",
        "user.py": "import star, passed\nstar.größe()",
        "far.py": "import between\ngröße = 1",
        "between.py": "import user\ngrößer = 1",
        "passed.py": "it.größe",
        "stranger.py": "it.größe",
    }
    project, home = tree(files), tree.root / "home.py"

    def users(project, kind="name"):
        return [path.stem for path in project.search(Search("größe", home, kind)).users]

    assert users(project) == ["user"]
    assert users(project, "attribute") == ["passed", "user"]
    assert users(project, "word") == ["far", "passed", "stranger", "user"]
    assert users(project.with_overlay({tree.root / "star.py": ""})) == []


def test_a_pattern_with_a_reversed_range_is_passed_over_in_gitignore_and_refused_in_settings(tree):
    project = tree({".gitignore": "run_[a-Z]*\nb.py\n", "a.py": "", "b.py": ""})
    assert [path.name for path in project.files()] == ["a.py"]
    with pytest.raises(TslintError, match="cannot be read"):
        tree(exclude=["[z-a]"]).files()
