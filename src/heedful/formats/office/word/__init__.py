"""WordprocessingML."""
