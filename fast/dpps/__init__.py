"""Samplers of determinantal point processes."""
