"""What an event does besides writing history: reads, answers, and changes to connection state.

A reply runs when its ticket is released, and looks only at what has been released.
"""
