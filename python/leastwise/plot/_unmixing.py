"""Pictures for leastwise.unmixing."""
