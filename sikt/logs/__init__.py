"""Files to a checked log and its import summary."""

from sikt.logs.log import Log
from sikt.logs.read import read_log
from sikt.logs.skills import skill_map
from sikt.logs.summary import ImportSummary

__all__ = ["ImportSummary", "Log", "read_log", "skill_map"]
