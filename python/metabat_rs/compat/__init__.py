"""Stand-ins for MetaBAT's commands. Each module's `main(arguments)` returns the exit status."""
