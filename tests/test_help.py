"""What `--help` tells a new user, and in which order."""

import re

import pytest

from metabat_rs import presets
from metabat_rs.cli import COMMANDS, main
from metabat_rs.drop_ins import DROP_INS

NAMES = [name for group in COMMANDS.values() for name in group]


@pytest.fixture
def help_of(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")

    def run(*command):
        with pytest.raises(SystemExit, match="0"):
            main([*command, "--help"])
        return capsys.readouterr().out

    return run


def test_every_command_is_listed_once_and_the_main_ones_come_first(help_of):
    listed = re.findall(r"^  (\w\S*)", help_of(), re.MULTILINE)
    assert listed == NAMES
    assert listed[:3] == ["bin", "cohort", "catalogue"]


@pytest.mark.parametrize("command", [name for name in NAMES if name not in DROP_INS])
def test_every_option_is_explained(help_of, command):
    text = help_of(command)
    assert text.startswith(f"usage: metabat-rs {command} ")
    entries = re.split(r"^  (?=-)", text.partition("\n\n")[2], flags=re.MULTILINE)[1:]
    assert [entry for entry in entries if not re.search(r"\s{2,}(?!default:)\S+ \S+", entry)] == []


@pytest.mark.parametrize("command", ["bin", "cohort"])
def test_presets_and_methods_are_named_and_come_before_rare_options(help_of, command):
    text = help_of(command).partition("\n\n")[2]
    places = [text.index(f"{option} ") for option in ("--out", "--preset", "--method", "--gzip", "--trim")]
    assert places == sorted(places)
    assert all(preset in text[places[1] : places[2]] for preset in presets.PRESETS)
    assert all(method in text[places[2] : places[3]] for method in presets.METHODS)
