"""Models on disk: the folder, and the migrations from earlier formats."""
