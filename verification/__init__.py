"""Families of instances, the checks and statistics that judge a sampler, and the study of bounds."""
