"""The agent server and the command line."""
