"""From a network's scores to well-formed parses."""
