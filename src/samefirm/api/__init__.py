"""What people call from Python. The command line is a thin layer over these functions."""
