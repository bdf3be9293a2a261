"""`python -m sikt` is the `sikt` command."""

from sikt.cli import console

raise SystemExit(console())
