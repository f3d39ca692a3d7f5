"""Figures, and the HTML report that shows them."""
