"""The verbs: a file for each layout, and files for those that the layouts share."""
