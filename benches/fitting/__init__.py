"""Fits the numbers that metabat_rs ships. `benches/fit_*.py` start these; the other scripts only measure."""
