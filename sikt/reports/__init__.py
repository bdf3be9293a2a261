"""Class and student reports: one offline HTML file each, made to be printed."""

from sikt.reports.teaching import classroom_report, report

__all__ = ["classroom_report", "report"]
