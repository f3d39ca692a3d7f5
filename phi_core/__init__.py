"""Bayesian bulge-disc decomposition and shapelet morphology for galaxy surveys."""
