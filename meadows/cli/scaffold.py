"""The files that `meadows bot new` writes."""

import re
from pathlib import Path

from meadows.protocol import Refusal
from meadows.protocol.refusal import shown

_BOT = '''\
from meadows.bot import Bot

bot = Bot("{name}", "My first bot.")


@bot.command
def greet(name: str = "world") -> str:
    """Say hello to someone."""
    return f"Hello, {{name}}!"


if __name__ == "__main__":
    bot.run()
'''

_TEST = """\
from {module} import bot


def test_greet(hub):
    hub.add(bot)
    assert hub.ask("@{name} greet Ada") == "Hello, Ada!"
"""


def write_bot(name: str, folder: Path) -> tuple[Path, Path]:
    if not re.fullmatch(r"[A-Za-z]([\w-]{0,62}\w)?", name, re.ASCII):
        raise Refusal("invalid_name", f"{shown(name)} cannot be a bot's name. Use a letter, then letters, digits or -.")
    # With the suffix, a bot named random or calendar hides no module of Python's.
    module = name.lower().replace("-", "_").removesuffix("_bot") + "_bot"
    files = {folder / f"{module}.py": _BOT, folder / f"test_{module}.py": _TEST}
    for path in files:
        if path.exists():
            raise Refusal("file_exists", f"{path} is already there, and was left as it is. Choose another name.")
    for path, template in files.items():
        try:
            path.write_text(template.format(name=name, module=module), encoding="utf-8")
        except OSError as problem:
            raise Refusal("cannot_write", f"Cannot write {path}: {problem.strerror}. Try another folder.") from None
    bot_file, test_file = files
    return bot_file, test_file
