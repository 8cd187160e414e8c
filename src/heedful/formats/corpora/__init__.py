"""Files of texts beside their translations."""
