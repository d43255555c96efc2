"""Records what was added to plait.h, and declares it in plait-sys."""

import sys

from abi import header, record, rust

declared = header.read()
before, now = record.recorded(), record.lines(declared)
if lost := [line for line in before if line not in now]:
    sys.exit("\n".join(["plait.h may only grow, but no longer has:", *lost]))
record.PATH.write_text("".join(f"{line}\n" for line in dict.fromkeys(before + now)))
rust.PATH.write_text(rust.source(declared))
