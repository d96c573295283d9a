"""The pairs that the ladder leaves to a person, and the queue that is made of them."""
