"""Running a bot's file, however it is written."""

import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from meadows.bot import process
from meadows.bot.anybot import AnyBot
from meadows.protocol import Refusal


def run_file(file: Path, *, rewind: bool, once: bool) -> None:
    """As `python FILE` would. If that starts no bot, starts the one that the file defines."""
    process.launch.rewind, process.launch.once = rewind, once
    sys.argv = [str(file)]
    sys.path.insert(0, str(file.resolve().parent))
    sys.dont_write_bytecode = True  # A module that is saved twice in a second would be read from a stale cache.
    try:
        names = runpy.run_path(str(file), run_name="__main__")
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != str(file):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)
    if not process.launch.bot:
        _only_bot(names, file).connect()


def _only_bot(names: dict[str, Any], file: Path) -> AnyBot:
    bots = {id(value): value for value in names.values() if isinstance(value, AnyBot)}
    classes = [
        value
        for value in names.values()
        if isinstance(value, type) and issubclass(value, AnyBot) and value.__module__ == "__main__"
    ]
    if len(bots) == 1:
        return bots.popitem()[1]
    if not bots and len(classes) == 1:
        return classes[0]()
    if bots or classes:
        raise Refusal("many_bots", f"{file.name} has several bots. End it with a line that runs one: bot.run()")
    raise Refusal("no_bot", f'{file.name} has no bot. It needs a line like: bot = Bot("hello")')
