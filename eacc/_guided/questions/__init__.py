"""Which rows and pairs to ask about."""
