"""Handlers decide: a validated command and a context in, records or a refusal out.

They change nothing, so a command can be decided again, as it is after a log has had to be read anew.
"""

from meadows.handlers.context import NOTHING, Context, Decision

__all__ = ["NOTHING", "Context", "Decision"]
