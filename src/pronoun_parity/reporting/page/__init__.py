"""`parity report`: runs as sections, and sections as one page with its tables and figures."""
