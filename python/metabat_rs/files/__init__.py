"""Files and their formats: sources, names, tables, and writing that is all or nothing."""
