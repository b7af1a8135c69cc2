"""Cut text into labelled spans, exactly."""
