"""Monte Carlo p-values: (R + 1)/(m + 1) for any statistic (Rougier 2015, Theorem 6.4)."""
