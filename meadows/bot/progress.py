"""The progress bar of a bot that is working through history."""

import asyncio
import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from meadows.client import MeadowClient


async def show_catching_up(client: MeadowClient) -> None:
    """Returns once every record that was there at the start has been handled, and what that sent is stored."""
    began = time.monotonic()
    if not client.progress:
        client.log("This bot has no subscription that reads history. Commands and patterns do not.", "WARNING")
        return
    columns = ("History", BarColumn(), MofNCompleteColumn(), "records", TimeRemainingColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, redirect_stdout=console.is_terminal and Console().is_terminal) as bar:
        task = bar.add_task("")
        while progress := client.progress:
            bar.update(task, completed=progress.done, total=progress.total)
            if progress.caught_up:
                break
            await asyncio.sleep(0.05)
        else:
            return
    client.log(f"Caught up: {progress.total:,} records in {time.monotonic() - began:.1f} s.", "INFO")
