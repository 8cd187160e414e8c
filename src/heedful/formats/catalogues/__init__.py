"""Files of messages that a program or a translator looks up."""
