"""Seeded damage to a file."""

import random

import caltech_eval as ce

PUNCTUATION = [bytes([letter]) for letter in b'\0-",;\n 0[}%']
PIECES = [b"", b"\xff\xff\xff\x7f", b"nan", b"1e999", b"9" * 30, *PUNCTUATION]
LONG_CUT = 40


def damaged(whole, generator):
    data = bytearray(whole)
    for _ in range(generator.randint(1, 3)):
        start = generator.randrange(len(data) + 1)
        piece = generator.choice([*PIECES, generator.randbytes(2)])
        replaced = generator.choice([0, 1, len(piece), len(piece), LONG_CUT])
        data[start : start + replaced] = piece
    return data


def survives(path, use, rounds=250):
    """`use` must work on the file, and on damaged copies raise nothing but our own error."""
    use(path)
    whole = path.read_bytes()
    generator = random.Random(0)
    refused = 0
    for _ in range(rounds):
        path.write_bytes(damaged(whole, generator))
        try:
            use(path)
        except ce.InputError:
            refused += 1
    assert refused
