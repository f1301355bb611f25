"""Copies a shared library so that it takes the C++ runtime from the program, not from libstdc++.so and libgcc_s.so.

Usage: detach_runtime.py LIBRARY COPY LINKER_SCRIPT

The copy imports the runtime's symbols under private names, and the linker script defines those in the program. Under
their own names the program would have to export them, and they would displace the machine's runtime in a GPU driver.
"""

import struct
import sys
from pathlib import Path
from typing import NamedTuple

RUNTIME = {"libstdc++.so.6", "libgcc_s.so.1"}
PRIVATE_MARK = "P"
# See unwind_resume.c.
FORWARDED = {"_Unwind_Resume"}

SHT_DYNAMIC, SHT_DYNSYM, SHT_VERNEED, SHT_VERSYM = 6, 11, 0x6FFFFFFE, 0x6FFFFFFF
DT_NEEDED, DT_VERNEEDNUM = 1, 0x6FFFFFFF
UNVERSIONED = 1

SECTION = struct.Struct("<4xI16xQQII16x")
SECTION_INFO_OFFSET = 44
DYNAMIC = struct.Struct("<qQ")
SYMBOL = struct.Struct("<I20x")
NEEDED_FILE = struct.Struct("<HHIII")
NEEDED_VERSION = struct.Struct("<IHHII")


class Section(NamedTuple):
    header: int
    kind: int
    start: int
    size: int
    link: int
    info: int


class Library:
    def __init__(self, path: str) -> None:
        self.image = bytearray(Path(path).read_bytes())
        if not self.image.startswith(b"\x7fELF\x02\x01"):
            sys.exit(f"{path} is not a 64-bit little-endian ELF file")
        table, count = struct.unpack_from("<Q12xH", self.image, 40)
        headers = range(table, table + count * SECTION.size, SECTION.size)
        sections = [Section(header, *SECTION.unpack_from(self.image, header)) for header in headers]
        self.sections = {section.kind: section for section in sections}
        self.strings = sections[self.sections[SHT_DYNSYM].link].start

    def string(self, offset: int) -> str:
        start = self.strings + offset
        return self.image[start:self.image.index(0, start)].decode()

    def contents(self, section: Section) -> bytearray:
        return self.image[section.start:section.start + section.size]

    def replace(self, section: Section, contents: bytes) -> None:
        self.image[section.start:section.start + section.size] = contents.ljust(section.size, b"\0")


def drop_version_needs(library: Library) -> tuple[set[int], int]:
    """Returns the indices of the runtime's versions, and how many files still have versions needed."""
    section = library.sections[SHT_VERNEED]
    dropped: set[int] = set()
    kept = []
    position = section.start
    for _ in range(section.info):
        revision, count, name, first, following = NEEDED_FILE.unpack_from(library.image, position)
        versions = library.image[position + first:position + first + count * NEEDED_VERSION.size]
        if library.string(name) in RUNTIME:
            dropped.update(index for _, _, index, _, _ in NEEDED_VERSION.iter_unpack(versions))
        else:
            kept.append((revision, count, name, versions))
        position += following

    contents = b""
    for number, (revision, count, name, versions) in enumerate(kept, 1):
        following = NEEDED_FILE.size + len(versions) if number < len(kept) else 0
        contents += NEEDED_FILE.pack(revision, count, name, NEEDED_FILE.size, following) + versions
    library.replace(section, contents)
    struct.pack_into("<I", library.image, section.header + SECTION_INFO_OFFSET, len(kept))
    return dropped, len(kept)


def drop_needs(library: Library, versioned_files: int) -> None:
    section = library.sections[SHT_DYNAMIC]
    library.replace(section, b"".join(
        DYNAMIC.pack(tag, versioned_files if tag == DT_VERNEEDNUM else value)
        for tag, value in DYNAMIC.iter_unpack(library.contents(section))
        if tag != DT_NEEDED or library.string(value) not in RUNTIME))


def rename_imports(library: Library, versions: set[int]) -> list[str]:
    """Returns the old names. No hash table holds an import, so its first letter can change in place."""
    names = []
    for number, (name,) in enumerate(SYMBOL.iter_unpack(library.contents(library.sections[SHT_DYNSYM]))):
        position = library.sections[SHT_VERSYM].start + 2 * number
        if struct.unpack_from("<H", library.image, position)[0] in versions:
            names.append(library.string(name))
            library.image[library.strings + name] = ord(PRIVATE_MARK)
            struct.pack_into("<H", library.image, position, UNVERSIONED)
    return names


def linker_script(names: list[str]) -> str:
    """Defines the private names, and lets the program export nothing else."""
    aliases = {PRIVATE_MARK + name[1:]: name for name in names}
    definitions = "".join(f"EXTERN({name}) {alias} = {name};\n" for alias, name in aliases.items()
                          if name not in FORWARDED)
    return definitions + "VERSION { { global: " + "".join(f"{alias}; " for alias in aliases) + "local: *; }; }\n"


def main(source: str, copy: str, script: str) -> None:
    library = Library(source)
    versions, versioned_files = drop_version_needs(library)
    drop_needs(library, versioned_files)
    names = rename_imports(library, versions)
    Path(copy).write_bytes(library.image)
    Path(script).write_text(linker_script(names))


if __name__ == "__main__":
    main(*sys.argv[1:])
