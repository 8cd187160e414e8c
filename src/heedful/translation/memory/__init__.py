"""The user's own translations. Nothing here but `match` is imported until a call has some."""
