"""Statistical models: for each, its likelihood, a sampler and an estimate."""
