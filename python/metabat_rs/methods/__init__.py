"""The binning methods, and what prepares their input. None reads an assembly or writes a result."""
