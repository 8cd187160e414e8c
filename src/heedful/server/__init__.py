"""`heedful serve`: LibreTranslate's and DeepL's protocols, and a web page, over one running batch for each model."""
