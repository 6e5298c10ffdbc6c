"""What a model can give besides text."""

from dataclasses import dataclass

from meadows.bot.errors import UserError


class ModelError(UserError):
    """There is no whole answer. Its text is fit for the room, and holds no address, key or words of the endpoint's."""


@dataclass
class ToolCall:
    id: str = ""
    name: str = ""
    arguments: str = ""
    """JSON, if the model got it right."""
