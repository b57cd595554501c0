"""`python -m bwca` is the `bwca` command."""

from bwca._cli import main

if __name__ == "__main__":
    raise SystemExit(main())
