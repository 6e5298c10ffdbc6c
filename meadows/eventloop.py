"""The event loop that the hub and bots run on."""

import asyncio


def new_loop() -> asyncio.AbstractEventLoop:
    """uvloop's where it installs."""
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()
