"""The Gymnasium and PettingZoo views of the batched environment."""
