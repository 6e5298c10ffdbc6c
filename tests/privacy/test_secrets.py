"""Nothing private reaches an outsider, and that rests on each check of an audience that the hub makes."""

import re
import sys
from pathlib import Path

import pytest

import meadows
from meadows.reader import Audience, may_list
from tests.privacy.world import World

PACKAGE = Path(meadows.__file__).parent
CHECK = re.compile(r"(?<!def )\b(includes|covers|sees|may_list)\(")


def checks():
    for package in ("reader", "routing", "handlers"):
        for path in sorted((PACKAGE / package).rglob("*.py")):
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                if CHECK.search(line):
                    yield pytest.param((str(path), number), id=f"{package}/{path.name}:{number}")


@pytest.mark.parametrize("seed", range(3))
async def test_no_secret_reaches_an_outsider(site, recorders, seed):
    world = World(site, recorders[0], seed)
    await world.run()
    assert len(world.hidden) > 50
    assert "SECRET" in str(await world.wires["user-peer"].ask("join_group", {"group_id": "vault"}, "joined_group"))


@pytest.mark.parametrize("place", list(checks()))
async def test_a_secret_leaks_when_any_one_check_is_taken_out(site, recorders, monkeypatch, place):
    def taken_out(check):
        def unless_asked_there(*arguments, **keywords):
            frame = sys._getframe(1)
            while frame and (frame.f_code.co_filename, frame.f_lineno) != place:
                frame = frame.f_back
            return bool(frame) or check(*arguments, **keywords)

        return unless_asked_there

    for name in ("includes", "covers"):
        monkeypatch.setattr(Audience, name, taken_out(getattr(Audience, name)))
    for module in ("meadows.routing.group_lists", "meadows.handlers.context"):
        monkeypatch.setattr(f"{module}.may_list", taken_out(may_list))
    with pytest.raises(AssertionError):  # It is a leak, or else a second check refuses what should have worked.
        await World(site, recorders[0], 0).run()
