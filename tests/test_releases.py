"""Whatever a release offered is still offered. tests/surface.py says how a release is recorded."""

import json

import pytest
import surface
from conftest import GOLDEN


@pytest.fixture(params=sorted(GOLDEN.glob("surface_*.json")), ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text("utf-8"))


def still_takes(before, now):
    """Whether every call with the parameters `before` also fits the parameters `now`."""
    by_position = [each for each in before if "POSITIONAL" in each]
    added = [each for each in now if each not in before]
    return (
        now[: len(by_position)] == by_position
        and set(before) <= set(now)
        and not any(each.endswith("required") and "VAR_" not in each for each in added)
    )


def test_a_changed_signature_is_noticed():
    before = surface.parameters(lambda a, b=1: None)
    assert still_takes(before, surface.parameters(lambda a, b=1, c=2, **more: None))
    for changed in (lambda a, c=1: 0, lambda a, b=2: 0, lambda a, c=2, b=1: 0, lambda a, b=1, *, c: 0):
        assert not still_takes(before, surface.parameters(changed))


def test_every_name_keeps_its_arguments(released):
    now = surface.names()
    assert released["names"].keys() - now.keys() == set()
    assert [name for name, before in released["names"].items() if not still_takes(before, now[name])] == []


def test_every_command_keeps_its_flags(released):
    now = surface.flags()
    no_longer_required = {(flag, text.removesuffix("False") + "True") for flag, text in now.items()}
    assert released["flags"].items() - now.items() - no_longer_required == set()


def test_every_launch_file_is_there(released):
    assert set(released["launch_files"]) - set(surface.launch_files()) == set()


@pytest.mark.slow
def test_every_command_keeps_its_json_keys(released):
    now = surface.json_keys()
    lost = {line: set(keys) - set(now[line]) for line, keys in released["json_keys"].items()}
    assert {line: keys for line, keys in lost.items() if keys} == {}
