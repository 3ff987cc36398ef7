"""The constraints as given, their must-link groups, and the rule for merging."""
