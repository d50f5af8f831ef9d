"""The caller's directory and variables, and the config that they lead to."""
