import pytest

from tslint import api


def test_check_takes_paths_names_and_settings(founding):
    [diagnostic] = api.check(founding).diagnostics
    assert (diagnostic.name, diagnostic.at.start) == ("unknown-keyword", (6, 39))
    assert [root.name for root in api.check(f"{founding}::half_like").roots] == ["half_like"]
    assert api.check(founding, ignore=["TS101"]).diagnostics == ()
    with pytest.raises(api.TslintError, match="did you mean `all-modules`"):
        api.check(founding, all_module=True)


def test_assert_clean_gives_the_report_until_the_fix(founding):
    with pytest.raises(AssertionError, match=r"(?s)Found 1 error.*6 \|     return torch.full_like"):
        api.assert_clean(founding)
    source = founding.read_text()
    outcome = api.fix(founding, write=False, no_verify=True)
    assert outcome.texts == {founding: source.replace("dytpe", "dtype")}
    assert founding.read_text() == source
    api.fix(founding, no_verify=True)
    api.assert_clean(founding)


def test_assert_clean_refuses_to_check_nothing(tmp_path):
    (tmp_path / "plain.py").write_text("x = 1\n")
    with pytest.raises(AssertionError, match="Nothing was checked"):
        api.assert_clean(tmp_path)


def test_assert_clean_refuses_a_model_that_it_cannot_see(tmp_path):
    (tmp_path / "export.py").write_text(
        "import pickle, torch\n"
        "@torch.jit.script\ndef double(x):\n    return x * 2\n"
        "torch.jit.script(pickle.load(open('model.pkl', 'rb')))\n"
    )
    with pytest.raises(AssertionError, match="cannot tell what is scripted"):
        api.assert_clean(tmp_path)
