"""Reading a message by what surrounds it: its other sentences, and the conversation."""
