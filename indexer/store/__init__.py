"""The parts of an index on disk: SQLite, Tantivy and LanceDB."""
