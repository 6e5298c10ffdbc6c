"""`meadows log`: reading, checking and mending the files, with no server."""
