"""One set of distinct genomes from many bins: `bins` finds the files, `clusters` dereplicates them by
the `rules`, `tables` adds the samples and the taxonomy, and `building` ties these together."""
