"""Model folders and checkpoints, and all that exists only for their older formats."""
