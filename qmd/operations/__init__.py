"""What the command line, the MCP server and the Python API all call."""
