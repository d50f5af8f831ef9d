"""Exact edits of a note, for `correct` and `forget`, and the history of what they changed.

New text is written as it was given, and no word leaves a note unless the caller named it, said it again, or passed
`--whole`. A request goes down through `plans` and `editor` to `entry_edits` or `row_edits`, and then to `replacing` or
`removing`. In doubt these raise `DoubtError`, which `refusals` turns into the commands that would work.
"""
