"""Stands between a served model and its users, and stops its replies from misgendering."""
