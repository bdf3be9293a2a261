"""Files to a checked log and its import summary."""

from sikt.logs.log import Log
from sikt.logs.read import read_log

__all__ = ["Log", "read_log"]
