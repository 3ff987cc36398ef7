"""Soft average link for very many classes on few distinct rows."""
