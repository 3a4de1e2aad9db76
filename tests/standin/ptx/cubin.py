"""What the stand-in takes from a cubin: the PTX that `-lineinfo` embeds, and each kernel's register count."""

import struct

_SECTION, _SYMBOL = struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ")
_SIZED_RECORD, _REGISTER_COUNT = 0x04, 0x2F  # EIFMT_SVAL and EIATTR_REGCOUNT in .nv.info


def read_image(image):
    """The PTX text of a cubin or of PTX, and the registers by kernel, which only a cubin knows."""
    if not image.startswith(b"\x7fELF"):
        return image.decode(), {}
    sections = _sections(image)
    return sections[".nv_debug_ptx_txt"].replace(b"\0", b"\n").decode(), _register_counts(sections)


def _string(table, offset):
    return table[offset : table.index(b"\0", offset)].decode()


def _sections(image):
    (start,) = struct.unpack_from("<Q", image, 0x28)
    count, names = struct.unpack_from("<HH", image, 0x3C)
    headers = list(_SECTION.iter_unpack(image[start : start + count * _SECTION.size]))
    contents = [image[offset : offset + size] for _, _, _, _, offset, size, *_ in headers]
    return {_string(contents[names], h[0]): content for h, content in zip(headers, contents, strict=True)}


def _register_counts(sections):
    symbols = [_string(sections[".strtab"], name) for name, *_ in _SYMBOL.iter_unpack(sections[".symtab"])]
    records, offset, counts = sections[".nv.info"], 0, {}
    while offset < len(records):
        form, attribute, size = struct.unpack_from("<BBH", records, offset)
        if attribute == _REGISTER_COUNT:
            symbol, count = struct.unpack_from("<II", records, offset + 4)
            counts[symbols[symbol]] = count
        offset += 4 + (size if form == _SIZED_RECORD else 0)
    return counts
