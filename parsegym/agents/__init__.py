"""The policy, the episodes that it plays, and the parser made of it."""
