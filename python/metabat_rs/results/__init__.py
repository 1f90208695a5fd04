"""A folder of results: writing it, its report, and its export to other tools."""
