"""The HTML reports. Each takes a path, a command's result, and the readings it came from."""

from loadprint.report.pages.audit import audit_report
from loadprint.report.pages.changes import changes_report
from loadprint.report.pages.classification import classification_report
from loadprint.report.pages.demo import demo_report
from loadprint.report.pages.evaluation import evaluation_report
from loadprint.report.pages.inspection import inspection_report
from loadprint.report.pages.patterns import patterns_report

__all__ = [
    "audit_report",
    "changes_report",
    "classification_report",
    "demo_report",
    "evaluation_report",
    "inspection_report",
    "patterns_report",
]
