"""Forms made from pydantic models.

What goes into a form comes back. A control cannot hold every value: it has no None, no time zone and no order of
ticks. So a form also carries the values that it was given, and a field that comes back as it was shown is read from
there. Nothing here imports pydantic before there is a model.
"""

from meadows.bot.forms.drawing import Drawn, draw
from meadows.bot.forms.fields import answer_name, fields_of
from meadows.bot.forms.reading import by_control, validated

__all__ = ["Drawn", "answer_name", "by_control", "draw", "fields_of", "validated"]
