"""What `memory review` finds. As an attribute, `qmd.memory.review` is the verb, so use `from … import` here."""
