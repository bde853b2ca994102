"""Distances between maps and between filters, and fitted rates."""
