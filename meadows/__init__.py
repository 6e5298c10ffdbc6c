"""MEADOWS: a chat hub where people and bots are peers."""
