"""The built-in consistency rules, on NumPy arrays. Rewards, penalties and repair all use them."""
