"""One open index, and what every operation on it shares."""
