"""Prints docs/findings.md."""

import sys

from migrate_responses.catalog.pages import manual

if __name__ == "__main__":
    sys.stdout.buffer.write(manual().encode())
