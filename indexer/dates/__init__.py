"""One grammar of dates, for notes, paths and questions."""
