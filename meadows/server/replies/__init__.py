"""What an event does besides writing history: reads, answers, and changes to connection state.

A reply runs when its event is released, so all that came before it has been committed. It reads the log only
through the session's reader.
"""
