"""The game on batched tensors, and its Gymnasium and PettingZoo views."""
