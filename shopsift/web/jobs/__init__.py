"""The crawls, imports and dedups that the web page starts, at once or every night."""
