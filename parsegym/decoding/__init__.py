"""From scores to well-formed trees, graphs and brackets. Nothing here runs a network."""
