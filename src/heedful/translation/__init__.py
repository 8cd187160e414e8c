"""The Translator, and all that is done for a text on its way through."""
