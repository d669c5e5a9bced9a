"""From readings to verdicts: the scale, the threshold, the owner's labels and the reasons."""
