"""What every page is built from: templates, chart primitives, colours and numbering."""
