"""Game bots that learn while people play."""
