"""Regular expressions for dates and times, for code that only has to find or skip one.

They are source strings with no capturing groups, so they can stand anywhere in a larger pattern. This module
compiles and imports nothing, which keeps it free for a cold search.
"""

YEAR = r"(?:19|20)\d\d"
MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
"""In lower case."""
DAY_OF_MONTH = r"\d\d?(?:st|nd|rd|th)?"

ISO_DAY = r"\d{4}-\d\d-\d\d"
"""`2026-03-05`, the one spelling that qmd writes."""
NUMERIC_DAY = r"\d{4} ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?(?: ?[日号])?"
"""A day in digits with the year first: `2026-03-05`, `2026/3/5`, `2026.03.05`, `2026年3月5日`."""
WRITTEN_DAY = rf"(?:{NUMERIC_DAY}|(?i:{MONTH_NAME}\.? {DAY_OF_MONTH}|{DAY_OF_MONTH} (?:of )?{MONTH_NAME}),? \d{{4}})"
"""A `NUMERIC_DAY`, `March 5, 2026` or `5th Mar 2026`. It takes a millisecond to compile."""

CLOCK = r"\d\d?:\d\d(?::\d\d)?"
"""`9:30` or `09:30:15`."""
LEADING_STAMP = rf"(?:\[[^\]]*\d[^\]]*\]|{CLOCK})"
"""The stamp that opens a log's line, after its bullet: a `CLOCK`, or brackets with a digit in them."""
