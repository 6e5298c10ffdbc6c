"""Both ways of looking for many strings give what a plain search does."""

from importlib.util import find_spec

import pytest

from meadows.multisearch import places_of, which_of

WORDS = [b"<%x.%d>" % (number, number) for number in range(5_000)] + ['"é\\u00e9\0|*'.encode()]


@pytest.fixture(autouse=True, params=sorted({False, find_spec("ahocorasick_rs") is not None}))
def _either_library(request, monkeypatch):
    monkeypatch.setattr("meadows.multisearch._HAS_AHO_CORASICK", request.param)


@pytest.mark.parametrize("needles", [[], WORDS[-1:], WORDS], ids=len)
def test_the_needles_and_their_places(needles):
    which, places = which_of(needles), places_of(needles)
    for data in (b"", b"\xff <a.10> <1x1> <ff.255>", b"\n".join(WORDS[::-50])):
        assert sorted(which(data)) == [number for number, needle in enumerate(needles) if needle in data]
        assert places(data) == sorted(data.index(needle) for needle in needles if needle in data)


def test_needles_that_overlap_are_all_found():
    assert sorted(which_of([b"abc", b"bc", b"cd", b"x"])(b"abcd")) == [0, 1, 2]
