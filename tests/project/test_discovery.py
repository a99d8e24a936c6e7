import os
import subprocess
from random import Random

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


def git(*arguments):
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


def test_random_ignore_files_hide_what_git_hides(tree):
    git("init")
    folders = ["", "a/", "b/", "a/a/", "a/b/", "a/b/a/", "x.py.d/"]
    tree({folder + name: "" for folder in folders for name in ("x.py", "y.py")})
    git("add", "a/b/y.py")
    pieces, random = ["a", "b", "*", "**", "*.py", "x.py", "[ab]", "?"], Random(0)

    def line():
        pattern = "/".join(random.choices(pieces, k=random.randint(1, 3)))
        return random.choice(["", "", "!", "!", "/"]) + pattern + random.choice(["", "", "/", " "])

    for _ in range(150):
        files = {f"{f}.gitignore": "\n".join(line() for _ in range(3)) for f in ("", "a/")}
        project = tree(files)
        seen = git("-c", "core.excludesFile=", "ls-files", "-co", "--exclude-standard", "*.py")
        assert listed(project) == sorted(seen), files


def test_an_inner_repository_has_only_its_own_ignores(tree):
    project = tree({".gitignore": "net.py", "net.py": "", "sub/.git": "", "sub/net.py": ""})
    assert listed(project) == ["sub/net.py"]


def test_an_exclude_can_be_taken_back(tree):
    project = tree({"m/a.py": "", "m/b.py": ""}, exclude=["m/**", "!m/a.py"])
    assert listed(project) == ["m/a.py"]


def test_a_file_is_edited_only_where_its_links_lead_into_the_project(tree):
    files = dict.fromkeys(["a.py", "old/b.py", "../other/c.py", "env/site-packages/d.py"], "")
    project = tree(files, exclude=["old"])
    for name in files:
        (tree.root / f"to_{name[-4:]}").symlink_to(name)
    (tree.root / "linked").symlink_to("../other")
    names = ["to_a.py", "to_b.py", "to_c.py", "to_d.py", "linked/c.py"]
    assert [name for name in names if not project.why_not_editable(tree.root / name)] == ["to_a.py"]
