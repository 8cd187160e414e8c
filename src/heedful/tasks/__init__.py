"""The jobs of the Transformer's descendants."""
