"""This release. The two distributions have different names, so their metadata cannot be asked."""

VERSION = "0.2.0"
