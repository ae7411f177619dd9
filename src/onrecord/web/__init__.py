"""The local web app, and its overview as a file."""

from onrecord.web.overview import write_report
from onrecord.web.server import serve

__all__ = ["serve", "write_report"]
