"""Documents in and out: file formats, named sources and downloads."""
