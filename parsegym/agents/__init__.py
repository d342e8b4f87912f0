"""Networks, their distributions over actions, and the episodes that they play."""
