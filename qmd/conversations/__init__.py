"""Keeping the conversations of the clients that were set up, as Markdown in the user's data folder."""
