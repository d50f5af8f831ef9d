"""Exact edits of a note, for `correct` and `forget`, and the history of what they changed."""
