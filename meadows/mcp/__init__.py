"""The hub as a Model Context Protocol server for outside agents. It is a client like any other, with one token."""
