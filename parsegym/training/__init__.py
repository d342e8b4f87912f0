"""One loop for all phases, with its objectives, logs and plots."""
