"""Runs a bot in a process of its own, and again whenever its code is saved."""

import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import watchfiles

from meadows.bot.process import REFUSED

_STOP_SECONDS = 10.0


def run_and_reload(file: Path, start: str) -> None:
    command = [sys.executable, "-m", "meadows", "bot", "run", "--no-reload", "--from", start, "--", str(file)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    target = file.resolve()

    def matters(_: watchfiles.Change, path: str) -> bool:
        return Path(path) == target or (path.endswith(".py") and not Path(path).name.startswith(("test_", ".")))

    # Not recursive: the folder may hold a virtual environment and the hub's logs.
    saves = watchfiles.watch(
        target.parent, watch_filter=matters, recursive=False, rust_timeout=100, yield_on_timeout=True
    )
    bot: subprocess.Popen[bytes] | None = None
    try:
        next(saves)  # Watching begins here, before the bot reads its file.
        bot = subprocess.Popen(command)
        for changes in saves:
            if changes:
                print(f"{Path(next(iter(changes))[1]).name} has changed. Starting again.", flush=True)
                _stop(bot)
                bot = subprocess.Popen(command)
            elif bot and (status := bot.poll()) is not None:
                if status == REFUSED:
                    sys.exit(REFUSED)  # No edit to the code would mend a bad token or address.
                print(f"The bot has stopped. Save {file.name} to start it again, or press Ctrl+C.", flush=True)
                bot = None
    except KeyboardInterrupt:
        pass
    finally:
        _stop(bot)


def _stop(bot: "subprocess.Popen[bytes] | None") -> None:
    if bot:
        bot.terminate()
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            bot.wait(_STOP_SECONDS)
        bot.kill()
        bot.wait()
