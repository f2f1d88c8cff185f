"""Images as arrays: decoding, encoding, resizing, and turning them into a net's input."""
