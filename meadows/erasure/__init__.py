"""Taking text out of the files for good. The hub and `meadows log erase` both do it through here.

Every record keeps its seq, its time and the ids that tie it to others, so positions hold and a run that was killed
finds the same records again. Each file is replaced in one rename. The caller must be the only writer.
"""

STREAM_NAME = "erasures"
