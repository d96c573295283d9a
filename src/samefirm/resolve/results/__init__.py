"""What a user gets: ids, tables, and the summary."""
