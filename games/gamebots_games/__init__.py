"""The games that come with gamebots."""
