"""Prints xid_table.h: which characters may start and continue an identifier."""

import sys
import textwrap
import unicodedata


def character_class(code: int) -> int:
    """2 for XID_Start, 1 for the rest of XID_Continue, else 0."""
    return chr(code).isidentifier() + ("a" + chr(code)).isidentifier()


def main() -> None:
    runs = [
        f"{code << 2 | character_class(code):#x},"
        for code in range(0x80, sys.maxunicode + 1)
        if code == 0x80 or character_class(code) != character_class(code - 1)
    ]
    print(f"// Written by xid_table.py from Unicode {unicodedata.unidata_version}.")
    print("// Each entry starts a run of characters: the first one times 4, plus their XidClass.")
    print("// clang-format off")
    print(textwrap.fill(" ".join(runs), 100))


if __name__ == "__main__":
    main()
