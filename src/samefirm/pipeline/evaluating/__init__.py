"""Scores a finished run against labels, and finds its errors."""
