"""Search: the query language, and an index of words and labels that proposes messages for it.

The index only proposes. `Query.matches` decides, on the message as the reader serves it, so an index that lags or is
wrong can miss a message but cannot show one that it should not.
"""
