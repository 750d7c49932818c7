"""The evidence that draws give against a law. docs/guarantee.md has the argument."""
