"""The statistics of FiveSigma: plain functions of arrays, with no Qt and no plotting."""
