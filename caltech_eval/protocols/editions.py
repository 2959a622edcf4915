"""Published versions of the benchmarks' annotations, by the fingerprint of each subset's scored boxes.

parity_tests/reference/test_editions.py derives these from the real files.
"""

_FINGERPRINTS = {
    "original annotations": (
        "369c06deb285 11ada12ec247 883692a6fefe 8d79264144ba e36e8f50f39d bc5f830f9519 5090e0b1a260 751f5505f24c "
        "1863383b3c9d fe1596f71eba 277f6557c7b8 ee255e124b67 7b8a596ed331 7b38b2985269 c0af725c2b52 b202c2800f05"
    ),
    "new annotations, CSP's version: 912 pedestrians in Reasonable": ("021fc26648d3"),
    "new annotations, Pedestron's version: 847 pedestrians in Reasonable": ("2bb861c5b8a4 9b5b136c3b7d 73ddfb8c58c7"),
    "CityPersons validation annotations": (
        "861146b185d0 9b7acd76d5b7 2f74075c7918 951297aae592 e4741b8c07d2 d75e9ff08ff4 f9a117379f04 f2b485b199fa "
        "b068d2da203f 52211376438e"
    ),
    "improved KAIST test annotations": (
        "d8d14e99d7b4 84203fbf228a 7432d03a70c3 50047aba26f9 4309267b43e3 fe7e3be5629d 9e9caf913588 70ef451fde7f "
        "b489b7ab1998 796e40853d2a bab125594c7a 4f7c81d93cc2 9344ef39b034 067949a650c9"
    ),
}
EDITIONS = {fingerprint: name for name, fingerprints in _FINGERPRINTS.items() for fingerprint in fingerprints.split()}
