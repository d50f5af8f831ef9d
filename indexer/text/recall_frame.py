"""The tags around what qmd's hooks give an agent. By them, that text is known again in a record of the conversation."""

OPENING = "<qmd-memory>"
CLOSING = "</qmd-memory>"
