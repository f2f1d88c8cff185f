"""The command line: flags made from the functions, the list of commands, and mistakes."""

import inspect
import os
import subprocess

import pytest

import facecaffe
from facecaffe import catalog
from facecaffe.calling.arguments import checked
from facecaffe.calling.declaration import declaration_of
from facecaffe.calling.own_packages import COMMANDS_THAT_NEED
from facecaffe.cli.flags import parser_for


def arguments_of(line):
    """What the function's body gets from that command line, beyond its defaults."""
    command, *words = line.split()
    declaration = declaration_of(getattr(facecaffe, command))
    given = vars(parser_for(declaration, command).parse_args(words))
    options = {option.name: option for option in declaration.options}
    return {name: checked(options[name], value) for name, value in given.items()}


RECIPE = "make_prototxt center --data d --out o"


@pytest.mark.parametrize(
    ("line", "name", "expected"),
    [
        ("build_lmdb a b --resize 112X96", "resize", (112, 96)),
        ("build_lmdb a b --no-shuffle", "shuffle", False),
        ("build_h5 a b --pixels=-1:1", "pixels", "-1:1"),
        ("balance_list a b --balance 5", "balance", (5, 5)),
        ("balance_list a b --balance 5-9", "balance", (5, 9)),
        ("align_faces a b --shard 2/8", "shard", (2, 8)),
        ("net_summary a --input 8x6", "input", (3, 8, 6)),
        ("net_summary a --input 1x8x6", "input", (1, 8, 6)),
        ("lfw_eval --pairs p --sweep 8:24:8 5", "sweep", [8, 16, 24, 5]),
        ("lfw_eval --pairs p --pca none 4:8:4 auto", "pca", ["none", 4, 8, "auto"]),
        ("lfw_eval --pairs p --row a --row b c", "row", ["a", "b", "c"]),
        (f"{RECIPE} --mean 104,117,123", "mean", (104, 117, 123)),
        (f"{RECIPE} --mean -1,-2,-3", "mean", (-1, -2, -3)),
        (f"{RECIPE} --scale 1/128", "scale", 1 / 128),
        (f"{RECIPE} --dropout 0", "dropout", 0),
        (f"{RECIPE} --jitter", "jitter", True),
        (f"{RECIPE} --no-jitter", "jitter", False),
        (f"{RECIPE} --bins yaw=30,-30 age=9", "bins", {"yaw": [-30, 30], "age": [9]}),
        (f"{RECIPE} --mirror pose=a:b,c:d", "mirror", {"pose": "a:b,c:d"}),
        ("download mtcnn m --from http://x/y", "from_", "http://x/y"),
    ],
)
def test_how_values_are_typed(line, name, expected):
    assert arguments_of(line)[name] == expected


def test_a_flag_that_is_left_out_takes_the_functions_default(capsys):
    assert arguments_of("split_list a b c").keys() == {"source", "train", "val"}
    with pytest.raises(SystemExit):
        arguments_of("split_list --help")
    default = inspect.signature(facecaffe.split_list).parameters["val_fraction"].default
    assert f"(default: {default})" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("build_lmdb a b --resize 112", "'112' is not HEIGHTxWIDTH"),
        ("balance_list a b --balance 9-5", "'9-5' is not a number or a range"),
        ("align_faces a b --shard 3/2", "'3/2' is not like 2/8"),
        ("split_list a b c --by persn", "'persn' is not one of image, person"),
        ("lfw_eval --pairs p --sweep 1:99999999999:1", "is not a size"),
        (f"{RECIPE} --lr 1/0", "'1/0' is not a number above 0"),
        (f"{RECIPE} --lr inf", "'inf' is not a number above 0"),
        (f"{RECIPE} --bins yaw", "'yaw' is not like yaw=-30,30"),
    ],
)
def test_a_bad_value_is_quoted_as_it_was_typed(line, message, capsys):
    with pytest.raises(SystemExit, match=r"^2$"):
        arguments_of(line)
    assert message in capsys.readouterr().err


def test_help_groups_the_commands_by_job(engine):
    groups = engine.run("facecaffe", "--help").stdout.split("\n\n")[2:]
    listed = {}
    for title, *lines in map(str.splitlines, groups):
        listed[title] = [line.split()[0] for line in lines]
    assert "lfw_eval" in listed["Score a model:"]
    assert sorted(name for names in listed.values() for name in names) == sorted(
        catalog.MODULE_OF_COMMAND
    )


def test_a_mistyped_command_gets_a_suggestion(engine):
    done = engine.run("facecaffe", "lfw-eval", check=False)
    assert done.returncode == 2
    assert "Did you mean lfw_eval?" in done.stderr


def test_a_command_names_flags_where_a_function_names_keywords(engine, faces, tmp_path):
    (tmp_path / "taken").write_text("mine")
    done = engine.tool("make_list", faces, "--out", tmp_path / "taken", check=False)
    assert done.returncode == 1
    assert "--force" in done.stderr
    done = engine.tool("build_lmdb", faces, tmp_path / "db", "--val-list", "v", check=False)
    assert done.returncode == 2
    assert "need --val," in done.stderr


@pytest.mark.parametrize("command", catalog.MODULE_OF_COMMAND)
def test_help_has_nothing_that_is_only_for_python(command):
    text = parser_for(declaration_of(getattr(facecaffe, command)), command).format_help()
    assert [word for word in ("Embeddings", "range(", "In Python", "=True") if word in text] == []


def test_a_reader_that_has_seen_enough_is_no_error(engine, faces, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [engine.bin / "facecaffe", "make_list", faces, "--out", tmp_path / "list"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=engine.env)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")
    assert (tmp_path / "list").exists()


@pytest.mark.parametrize("module", sorted(set(catalog.MODULE_OF_COMMAND.values())))
def test_printing_imports_no_package_that_was_not_checked_for(engine, module):
    program = f"import sys, facecaffe.cli.text.{module}; print(*sys.modules)"
    imported = engine.run("python", "-c", program).stdout.split()
    commands = {name for name, home in catalog.MODULE_OF_COMMAND.items() if home == module}
    for package, checked_for in COMMANDS_THAT_NEED.items():
        assert package not in imported or commands <= set(checked_for)
