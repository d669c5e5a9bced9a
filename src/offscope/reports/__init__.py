"""Self-contained HTML pages: no script, no outside asset, and users' text stays text."""

from offscope.reports.pages import (
    check_report_path,
    write_comparison_report,
    write_diff_report,
    write_discovery_report,
    write_evaluation_report,
)

__all__ = [
    "check_report_path",
    "write_comparison_report",
    "write_diff_report",
    "write_discovery_report",
    "write_evaluation_report",
]
