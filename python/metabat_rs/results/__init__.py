"""Everything that goes to disk: safe writing, the results folder and its tables."""
