"""What a client's hooks run: recall before each prompt, and the notes that a conversation starts with."""
