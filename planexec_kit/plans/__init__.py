"""Plans as data: steps, the notation, readers for other formats, and the checklist."""
