"""Gain and harm, measured through a backend."""
