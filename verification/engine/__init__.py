"""Getting draws from a sampler, and the search, confirmation and shrinking that spend them."""
