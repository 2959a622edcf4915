"""What the formats share: the `Format` record, box tables, folders and lists."""
