"""The one way from a target to a report, whichever examiner does the judging."""
