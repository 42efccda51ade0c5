"""Language models as agents: any scoring function, and the models of `transformers`."""
