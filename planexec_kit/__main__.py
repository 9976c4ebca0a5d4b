"""`python -m planexec_kit` is the `planexec` command."""

import sys

from planexec_kit.cli import main

if __name__ == "__main__":
    sys.exit(main())
