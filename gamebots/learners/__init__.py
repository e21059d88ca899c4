"""The learners that come with gamebots. Each is found through an entry point."""
