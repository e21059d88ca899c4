"""The tennis window. Nothing here changes the rules."""
