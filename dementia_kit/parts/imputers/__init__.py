"""Imputers: from an incomplete visit to a complete vector."""
