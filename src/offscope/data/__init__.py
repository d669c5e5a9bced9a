"""Files and objects in, examples out."""
