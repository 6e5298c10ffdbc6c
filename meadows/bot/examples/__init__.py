"""Bots to copy. Run one with `python -m meadows.bot.examples.echo_bot`, or all with `meadows serve --demo`."""

NAMES = (
    "echo_bot",
    "sentiment_bot",
    "label_listener_bot",
    "echo_service_bot",
    "math_service_bot",
    "rpc_caller_bot",
    "todo_bot",
    "poll_bot",
    "alert_bot",
    "temporal_bot",
)
