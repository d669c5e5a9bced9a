"""Lane and Kawahara's tables 2 to 4 and figures 3 and 4, on public dialogues."""
