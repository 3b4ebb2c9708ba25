"""Code that the generators share."""
