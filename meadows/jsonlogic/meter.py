"""A budget for one evaluation, so that no rule can hold the event loop."""

STEPS_PER_SECOND = 5_000_000
"""A step is one node of a rule, or the time that one takes."""

DEFAULT_STEPS = 125_000


class TooCostly(Exception):
    """A rule ran out of steps."""


class Meter:
    __slots__ = ("left",)

    def __init__(self, steps: int = DEFAULT_STEPS) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooCostly
