"""parsegym."""
