"""Folds of the log. They hold offsets and keys, never the text of a message.

A record is folded when it has been committed, just before it is routed, so the projections always stand exactly at
the committed position and no fold needs an inverse. Handlers must also see what has been decided and is not yet on
disk. `ahead.py` lays that over the projections, and nothing else looks at it.
"""
