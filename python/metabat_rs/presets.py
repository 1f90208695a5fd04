"""Every default and preset. Imports nothing heavy, since the command line's help shows them."""

METHODS = ("pooled", "medoid")
DEFAULT_METHOD = "medoid"
PRESETS = ("very-sensitive", "sensitive", "specific", "very-specific")
DEFAULT_PRESET = "sensitive"
MIN_CONTIG = {"pooled": 1000, "medoid": 2500}
MIN_BIN_SIZE = 200_000


class SIMULATION:
    """The defaults of `simulate`."""

    samples = 10
    depth = 50.0
    genome_spread = 0.9
    sample_spread = 1.0
    noise = 0.1
    min_length = 2500
    read_length = 150
    seed = 1
