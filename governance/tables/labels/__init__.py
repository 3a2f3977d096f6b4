"""What a table of labels shows about itself, beside the labels."""
