"""Rules for messages and the lists that hold them."""
