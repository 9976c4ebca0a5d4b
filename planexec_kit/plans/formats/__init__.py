"""Readers for the ways that models write plans, one a file."""
