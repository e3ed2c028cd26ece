"""The HTML page of a report, and the style of its plots."""
