"""One module per benchmark: tables of rules, which `evaluate` applies to give a `Result`."""
