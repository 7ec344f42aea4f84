"""Files and folders to documents and back: planning, batches, workers, and writing with edits made."""
