"""The examiner that asks a sampler for draws, and judges them by statistics."""
