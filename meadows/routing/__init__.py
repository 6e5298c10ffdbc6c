"""From committed records to frames, and the state that is not history: who is here and what they want."""
