"""Samplers of spanning trees."""
