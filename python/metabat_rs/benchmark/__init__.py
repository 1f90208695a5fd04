"""Communities with a known answer, and the scores of a binning against it."""
