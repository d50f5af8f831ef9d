"""Parsing a question: its terms, wordings, spelling and the days that it names."""
