"""Vectors to scores, scores to thresholds, thresholds to decisions. Pure NumPy."""
