"""The speed of what users touch, through HTTP, the command line and Python."""
