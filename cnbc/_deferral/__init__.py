"""C-NBC's two ways to defer the rows that constraints may move."""
