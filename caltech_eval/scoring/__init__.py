"""What protocols are made of: settings, small steps, metrics, and the `Result`."""
