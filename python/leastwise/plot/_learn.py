"""Pictures for leastwise.learn."""
