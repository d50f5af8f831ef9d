"""One grammar of dates, for notes, paths and questions.

`patterns`, `days` and `periods` spell and read absolute dates. `paths`, `stamps`, `yearless` and `note_dates` decide
which of them date a note. `questions` finds them with `one_word`; `rules` and `relative` add what depends on today.
"""
