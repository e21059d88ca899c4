"""The classic shooter bot: two tables, each learned alone by SARSA(lambda), that take turns."""
