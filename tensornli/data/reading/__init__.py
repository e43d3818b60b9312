"""From the files that people have to examples: rows by layout, then labels, then trees."""
