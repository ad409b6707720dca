"""Services under load, and all that can befall their recordings, at random."""
