"""What needs a real GPU: recording it, and explaining its failures."""
