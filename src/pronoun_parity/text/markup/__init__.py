"""The prose of a marked-up text, and the way from its edits back to the source."""
