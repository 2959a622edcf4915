EDITIONS: dict[str, str] = {}
