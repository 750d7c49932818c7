"""A report as terminal text, JUnit XML or an HTML page."""
