"""Pictures for leastwise.bearing."""
