"""XML, without the entities that can make a small file fill the memory."""

from typing import TYPE_CHECKING

from caltech_eval.files.file import File

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def parse_xml(file: File) -> "Element":
    from xml.etree import ElementTree

    data = file.read()
    if b"<!ENTITY" in data:
        raise ValueError("it defines entities, which annotations have no use for")
    return ElementTree.fromstring(data.lstrip())
