"""Wang and Mine's experiments. See docs/wang-mine.md."""
