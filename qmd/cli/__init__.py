"""The command line: parsing arguments and printing results, in the caller's process or the resident one."""
