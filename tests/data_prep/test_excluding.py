"""make_list --exclude, with test sets as people have them."""

import pytest

from face_io.datasets import open_listing
from face_io.errors import ArgumentError, InputError
from facecaffe import make_list

PEOPLE = ["Ann_Lee", "Bo_de_Vries", "Ann", "Lee_Ann_Day", "Cy_Fox_Jr", "50_Pence"]


def dropped(tmp_path, test_set, people=PEOPLE, names=None):
    (tmp_path / "list").write_text("".join(f"{person}/1.jpg\n" for person in [*people, "Zed"]))
    (tmp_path / "test").write_text(test_set)
    if names:
        (tmp_path / "names").write_text(names)
    given = {"exclude": [tmp_path / "test"], "names": tmp_path / "names" if names else None}
    make_list(tmp_path / "list", out=tmp_path / "out", **given)
    kept = open_listing(tmp_path / "out").names
    return [person for person in people if person not in kept]


@pytest.mark.parametrize(
    "text",
    [
        "1\t1\nAnn_Lee\t1\t2\nAnn_Lee\t1\tBo_de_Vries\t2\n",
        "Ann Lee 1 Bo de Vries 2\n",
        "name1,imagenum1,name2,imagenum2\nAnn_Lee,1,Bo_de_Vries,2\n",
        "Ann_Lee, 1, 2\nOther, 1, Bo_de_Vries, 3\n",
        "Ann_Lee_0001.jpg 1\nBo_de_Vries_2.jpg 0\n",
        "images/Ann_Lee_0001.jpg images/Bo_de_Vries_0002.jpg 0\n",
        "Ann_Lee_0001\nBo_de_Vries_0012\n",
        "Ann_Lee/\nsets\\lfw\\Bo_de_Vries\n",
        "Ann Lee, female\nBo de Vries; male\n",
        "Ann_Lee female\nBo_de_Vries male\n",
        'id,name\n1,"Lee, Ann"\n2,"de Vries, Bo"\n',
        "Ann Lee, Bo de Vries, Someone Else\n",
        '["Ann_Lee", "Bo_de_Vries"]\n',
        "'Ann_Lee'\n'Bo_de_Vries'\n",
        "- Ann Lee (actress)\n2. Bo de Vries  # seen twice\n",
        '["Ann L\\u00e9e", "Bo de Vries"]\n',
    ],
)
def test_the_people_that_a_file_names_are_dropped(tmp_path, text):
    assert dropped(tmp_path, text) == PEOPLE[:2]


def test_commas_and_numbers_may_belong_to_a_name(tmp_path):
    assert dropped(tmp_path, "Cy Fox, Jr.\n50 Pence\t1\t2\n") == PEOPLE[-2:]


def test_an_identifier_has_a_name_in_each_language(tmp_path):
    names = 'm.01\t"Анна Ли"@ru\nm.01\t"Ann Lee"@en-GB\nm.01\t"李安"@zh-Hant\nm.02\t"Bo"@en\n'
    assert dropped(tmp_path, "Ann_Lee\n", ["m.01", "m.02"], names) == ["m.01"]


def test_a_header_says_which_columns_hold_identifiers_and_names(tmp_path):
    names = "Name,Images,Class_ID\nAnn Lee,3,45\nBo,4,46\n"
    assert dropped(tmp_path, "Ann_Lee\n", ["0045", "0046"], names) == ["0045"]


@pytest.mark.parametrize("people", [["n000012", "n000013"], ["0000045", "0000046"]])
def test_the_same_identifiers_need_no_names(tmp_path, people):
    assert dropped(tmp_path, f"{people[0]}\n", people) == people[:1]


def test_matching_nobody_is_said_and_a_misread_file_is_refused(tmp_path):
    assert dropped(tmp_path, "Someone_Else\t1\t2\nAnn_Lee_Other\t1\t2\n") == []
    (note,) = make_list([tmp_path / "list"], exclude=[tmp_path / "test"]).notes
    assert "matches nobody" in note
    (tmp_path / "out").unlink()
    (tmp_path / "out.names.txt").unlink()
    with pytest.raises(InputError, match="may mean Ann_Lee"):
        dropped(tmp_path, "Ann Lee female\n")
    with pytest.raises(InputError, match="has identifiers such as 'n000001'"):
        dropped(tmp_path, "n000001/1.jpg\nn000002/1.jpg\n")


def test_people_with_only_an_identifier_are_reported(engine, tmp_path):
    (tmp_path / "list").write_text("Ann_Lee/1.jpg\nBo/1.jpg\nn000012/1.jpg\n")
    (tmp_path / "test").write_text("Ann_Lee\n")
    made = make_list(tmp_path / "list", exclude=tmp_path / "test")
    assert made.names == ["Bo", "n000012"]
    assert made.exclusions[0].not_compared == ["n000012"]
    assert made.notes[0].endswith("n000012. Add them to `names`.")
    report = engine.tool("make_list", "list", "--exclude", "test", cwd=tmp_path).stdout
    assert "could not be compared with it: n000012. Add them to --names.\n" in report


def test_names_need_a_test_set(tmp_path):
    with pytest.raises(ArgumentError, match="`names` is for `exclude`"):
        make_list(tmp_path, names=tmp_path / "names")
