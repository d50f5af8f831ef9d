"""The resident process, which keeps the models loaded: its `server`, the `client`, and the `wire` between them."""
