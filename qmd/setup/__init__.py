"""`qmd setup`: printing, installing, checking and removing what a client needs."""
