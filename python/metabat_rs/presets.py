"""Every default and preset. Imports nothing heavy, since the command line's help shows them."""

METHODS = ("pooled", "medoid")
DEFAULT_METHOD = "medoid"
PRESETS = ("very-sensitive", "sensitive", "specific", "very-specific")
DEFAULT_PRESET = "sensitive"
MIN_CONTIG = {"pooled": 1000, "medoid": 2500}
MIN_BIN_SIZE = 200_000
