"""The `sikt` command. Nothing heavy is imported before the arguments are understood."""

import gc
import sys
from collections.abc import Sequence

from sikt.cli.parser import build_parser
from sikt.errors import SiktError


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    args, flags = parser.parse_known_args(argv)
    args.flags = flags
    if flags and args.verb != "app":
        parser.error(f"unrecognized arguments: {' '.join(flags)}")
    try:
        args.run(args)
    except SiktError as error:
        print(f"sikt: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def console() -> int:
    """`main` as a process of its own."""
    # Importing torch and numba makes millions of lasting objects; sweeping them over and over is slow.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status
