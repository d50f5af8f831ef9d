"""Replies that list rather than rank: a day's outline, and open tasks."""
