"""Tools that were written for something else. Import the bridge that you need by its name."""
