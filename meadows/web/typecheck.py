"""`python -m meadows.web.typecheck` type-checks the page's TypeScript."""

import sys

from meadows.web.bundling import BundlingFailed, check_types

if __name__ == "__main__":
    try:
        check_types()
    except BundlingFailed as failure:
        sys.exit(str(failure))
