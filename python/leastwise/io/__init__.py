"""Files: tables, TOML documents and images in, results out."""
