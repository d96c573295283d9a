"""Joining clusters along pairs of rows, and what may keep two clusters apart."""
