"""The one way out of the log. Whatever a client is sent of a record has passed through here.

The reader stands at the committed position, since the projections do. It alone knows who may see a record, and
what a removed message and a quote look like from outside. The code above it is given lines and a `GroupFacts`, and
never a stream or an offset.
"""

from meadows.reader.audience import EVERYONE, Audience, may_list
from meadows.reader.page import Page
from meadows.reader.reader import Reader
from meadows.reader.readers import Readers
from meadows.reader.served import GroupFacts, Served

__all__ = ["EVERYONE", "Audience", "GroupFacts", "Page", "Reader", "Readers", "Served", "may_list"]
