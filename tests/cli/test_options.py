import json
import re
from pathlib import Path

import numpy as np
import pytest
from feature_files import load


def test_every_command_has_help_with_an_example(hmax):
    commands = re.findall(r"^  (\w+)  +[A-Z]", hmax("--help").stdout, re.MULTILINE)
    assert {"extract", "filters", "layers", "merge", "info"} <= set(commands)
    for command in commands:
        result = hmax(command, "--help")
        assert f"hmax {command}" in result.stdout.split("Examples:")[1] and result.stderr == ""
        headings = re.findall(r"^(\S.*)?:$", result.stdout, re.MULTILINE)
        assert all(headings) and len(set(headings)) == len(headings)
        assert hmax("help", command).stdout == result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a command"),
        ("extrct", '"extract"'),
        ("extract a.png", "-o OUT"),
        ("extract a.png -o", "--output needs a value"),
        ("version", '"--version"'),
        ("extract -o f.npz", "--list"),
        ("extract nowhere -o f.npz", "nowhere"),
        ("extract a.png -o f.npz --thread 2", '"--threads"'),
        ("extract a.png -o f.npz --threads 0", "--threads"),
        ("extract a.png -o f.npz --shard 4/4", "3/4"),
        ("extract a.png -o f.npz --shard 1", "I/N"),
        ("extract a.png -o f.npz --layers c3", "c2"),
        ("extract a.png -o f.npz --layers c1,c1", "twice"),
        ("extract a.png -o f.npz --resize big", "resize"),
        ("extract a.png -o f.npz --model standrad", '"standard"'),
        ("extract a.png -o f.npz --device tpu", "tpu"),
        ("layers a.png b.png -o f.npz", "b.png"),
        ("learn a.png -o f.npz --sizes 4,x", "--sizes: expected a whole number"),
        ("learn a.png -o f.npz --method kmean", '"kmeans"'),
        ("filters serre2007 -o f.npz", "--model serre2007"),
        ("bench --device cpu --search screend", '"screened"'),
    ],
)
def test_wrong_usage_exits_with_2_and_says_why(hmax, draw, arguments, message):
    draw("a.png")
    assert message in hmax(*arguments.split(), code=2).stderr
    assert not list(Path().glob("f.*"))


def test_values_reach_the_command_as_typed(hmax, small, draw):
    names = [draw("[a,b].png"), draw("-dash.png")]
    hmax("extract", *small, "--set", "s1.gabor.orientations=[0,45,90,135]", "-of.npz", "--", *names)
    assert load("f.npz").paths == names
    gabor = load("f.npz").provenance["model"]["stages"][1]["gabor"]
    assert gabor["orientations"] == [0, 45, 90, 135]


def test_the_command_line_wins_over_the_config(hmax, small, photos):
    config = {
        "inputs": ["photos"],
        "output": "f.npz",
        "model": "small.json",
        "resize": 36,
        "layers": ["c1", "c2"],
        "set": {"s2.sigma": 2, "c1.step": 2},
        "dry_run": False,
        "quiet": True,
    }
    Path("c.json").write_text(json.dumps(config, indent=1), "utf-8-sig", newline="\r\n")
    typed = ["--resize", "40", "--set", "s2.sigma=3"]
    assert hmax("extract", "--config", "c.json", *typed).stderr == ""
    rest = ["--set", "c1.step=2", "--layers", "c1,c2"]
    hmax("extract", "photos", *small, *typed, *rest, "-o", "typed.npz")
    assert Path("f.npz").read_bytes() == Path("typed.npz").read_bytes()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('{"treads": 2}', '"threads"'),
        ('{"threads": "many"}', "c.json: threads"),
        ('{"force": "no"}', "true or false"),
        ('{"threads": 2,\n "force" true}', "line 2"),
        ('{"output": true}', "expected OUT"),
        ('{"help": true}', "is no option"),
        ("[1]", "object"),
    ],
)
def test_a_bad_config_names_the_key_or_the_position(hmax, config, message):
    Path("c.json").write_text(config)
    assert message in hmax("extract", "--config", "c.json", "-o", "f.npz", code=2).stderr


def test_info_prints_a_model_that_runs(hmax, small, photos):
    assert {"standard", "serre2007", "cpu"} <= set(re.findall(r"\w+", hmax("info").stdout))
    setting = ["--set", "s2.sigma=0.25"]
    Path("copy.json").write_text(hmax("info", "small.json", *setting, "--json").stdout)
    hmax("extract", "photos", "--model", "copy.json", "-o", "a.npz")
    hmax("extract", "photos", *small, *setting, "-o", "b.npz")
    np.testing.assert_array_equal(load("a.npz").values, load("b.npz").values)


def test_info_tells_each_kind_of_file(hmax, small, photos, draw):
    Path("photos/cat/9.png").touch()
    hmax("extract", "photos", *small, "--matches", "--shard", "0/2", "-o", "f.npz", code=3)
    assert {"  matches: of c2", "  shard: 0/2", "  refused images: 1"} < set(
        hmax("info", "f.npz").stdout.splitlines()
    )
    hmax("compare", "f.npz", "--metric", "cosine", "-o", "d.csv")
    assert "metric: cosine" in hmax("info", "d.csv").stdout
    assert "50x20" in hmax("info", draw("wide.png", 20, 50)).stdout
    assert "the file is empty" in hmax("info", "photos/cat/9.png", code=1).stderr


@pytest.mark.parametrize("command", ["filters", "layers photos/cat/1.png", "compare f.npz"])
def test_a_quick_result_replaces_a_costly_one_only_with_force(hmax, small, photos, command):
    hmax("extract", "photos", *small, "-o", "f.npz")
    hmax("extract", "photos", *small, "-o", "features.npz")
    hmax("learn", "photos", *small, "--count", 3, "--sizes", 2, "-o", "learned.npz")
    arguments = command.split() + ([] if "compare" in command else small)
    for name, kind in [("features.npz", "features"), ("learned.npz", "a learned dictionary")]:
        before = Path(name).read_bytes()
        assert f"holds {kind}; --force" in hmax(*arguments, "-o", name, code=2).stderr
        assert Path(name).read_bytes() == before
        hmax(*arguments, "-o", name, "--force")
        assert Path(name).read_bytes() != before
        hmax(*arguments, "-o", name)


def test_a_list_may_be_utf16_as_powershell_writes_it(hmax, small, draw):
    Path("list.txt").write_text(f"{draw('café.png')}\tpâtisserie\n", "utf-16", newline="\r\n")
    hmax("extract", "--list", "list.txt", *small, "-o", "f.npz")
    assert load("f.npz")[1:3] == (["café.png"], ["pâtisserie"])
