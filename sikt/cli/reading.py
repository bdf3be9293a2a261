"""The options that every command shares for reading logs."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sikt.logs import Log

_UNITS = ("ns", "us", "ms", "s", "min", "h")
# The options that `read_log` takes under the same name.
_AS_GIVEN = (
    *("layout", "questions", "right", "max_points", "threshold", "blank_is_wrong", "duration_unit"),
    *("time_unit", "day_first", "time_zone", "decimal", "encoding", "sheet", "skills", "skill_separator"),
)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of `read_log`. The command itself adds the files, as `logs`."""
    group = parser.add_argument_group("reading (needed only where the guess is wrong)")
    add = group.add_argument
    add("--skills", metavar="CSV", help="a skill map: columns q_id and k_id, several skills joined by ~~")
    add(
        "--column",
        action="append",
        type=_pair,
        metavar="ROLE=NAME",
        help="which column is stu_id, q_id, is_right, k_id, use_time, ts, name, max_points, quiz, order or "
        "answer_id; an empty NAME leaves the role unused (repeatable)",
    )
    add("--skill-separator", metavar="TEXT", help="what stands between several skills in a cell (~~)")
    add("--layout", choices=("answers", "gradebook"), help="a row for each answer, or for each student")
    add(
        "--question",
        action="append",
        dest="questions",
        metavar="NAME",
        help="a column of a gradebook that is a question (repeatable)",
    )
    add(
        "--right",
        action="append",
        metavar="VALUE",
        help="a result that means right; others are wrong (repeatable)",
    )
    add("--max-points", type=float, metavar="N", help="full marks, where results are points")
    add("--threshold", type=float, metavar="SHARE", help="the share of full marks that is right (default 1)")
    add(
        "--blank-is-wrong", action="store_true", default=None, help="count a gradebook's empty cells as wrong"
    )
    add("--duration-unit", choices=_UNITS, help="the unit of durations")
    add("--time-unit", choices=(*_UNITS, "excel"), help="the unit of timestamps that are numbers")
    order = group.add_mutually_exclusive_group().add_argument
    order("--day-first", action="store_true", default=None, help="03/04/2026 is 3 April")
    order("--month-first", action="store_false", default=None, dest="day_first", help="03/04/2026 is March 4")
    add("--time-zone", metavar="ZONE", help="the zone of times that name none, such as Europe/London")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="the text encoding, such as cp1252")
    add("--sheet", metavar="NAME", help="the sheet of a workbook to read")
    add(
        "--merge-student",
        action="append",
        type=_pair,
        metavar="OLD=NEW",
        help="two spellings of one student; NEW is kept (repeatable)",
    )
    add("--import-summary", metavar="OUT", help="write every merged or left-out row, and every assumption")
    add("--write-skills", metavar="OUT", help="write the skill map, to edit and give back with --skills")


def _pair(text: str) -> tuple[str, str]:
    left, equals, right = text.partition("=")
    if not (left and equals):
        raise argparse.ArgumentTypeError(f"{text!r} needs an equals sign between its two halves")
    return left.strip(), right.strip()


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `read_log` that were given."""
    options = {name: getattr(args, name) for name in _AS_GIVEN}
    options |= {"columns": dict(args.column or ()) or None, "merge": dict(args.merge_student or ()) or None}
    return {name: value for name, value in options.items() if value is not None}


def read_from(args: argparse.Namespace) -> Log:
    """Read `args.logs`, and print the import summary to standard error."""
    from sikt.logs import read_log, skill_map
    from sikt.logs.write import table_format, write_table

    for path in filter(None, (args.import_summary, args.write_skills)):
        table_format(path)
    log = read_log(list(args.logs), **reading_options(args))
    print(log.summary, file=sys.stderr)
    if args.import_summary and log.summary:
        write_table(log.summary.rows(), args.import_summary)
    if args.write_skills:
        write_table(skill_map(log), args.write_skills)
    return log
