"""Turns names, addresses and contact details into comparable words."""
