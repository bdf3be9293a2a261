"""`python -m sikt` is the `sikt` command."""

from sikt.cli import main

raise SystemExit(main())
