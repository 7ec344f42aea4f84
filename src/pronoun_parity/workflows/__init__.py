"""Whole jobs as plain functions."""
