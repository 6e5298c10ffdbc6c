"""`python -m meadows.server` is `meadows serve`."""

import sys

from meadows.cli import main

sys.argv.insert(1, "serve")
main()
