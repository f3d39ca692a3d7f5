"""Shapelet decomposition of one galaxy (Kelly & McKay 2004)."""
