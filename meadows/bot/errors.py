"""Mistakes that are the asker's, and not the bot's."""


class UserError(Exception):
    """Raise it in a handler to tell whoever asked what they got wrong. It is not logged.

    For a form's answer, `field` names the field that the text is shown beside.
    """

    def __init__(self, *args: object, field: str = "") -> None:
        super().__init__(*args)
        self.errors = {field: str(self)}
        """A sentence for each field, and under "" for the whole."""


def sentence(fault: str) -> str:
    """One of pydantic's messages, without the words that it puts before a validator's own."""
    text = fault.removeprefix("Value error, ").removeprefix("Assertion failed, ")
    return text if text.endswith((".", "!", "?")) else f"{text}."
