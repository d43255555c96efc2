"""The list of functions, constants and layouts, to which lines are only added."""

import copy
import subprocess
import tempfile
from pathlib import Path

from pycparser import c_ast, c_generator

from abi.header import HEADER, Header

PATH = Path(__file__).with_name("interface.txt")


def recorded() -> list[str]:
    """Returns the committed lines."""
    return PATH.read_text().splitlines()


def lines(header: Header) -> list[str]:
    """Returns a line for each fact that a compiled program relies on."""
    return [
        *(f"type {name}: {_spelling(node)}" for name, node in header.aliases.items()),
        *(f"constant {name}: {number}" for name, number in header.constants.items()),
        *_layouts(header),
        *(f"function {name}: {_spelling(node)}" for name, node in header.functions.items()),
    ]


class _Unnamer(c_ast.NodeVisitor):  # type: ignore[misc]
    def generic_visit(self, node: c_ast.Node) -> None:
        if isinstance(node, c_ast.TypeDecl):
            node.declname = None
        super().generic_visit(node)


def _spelling(node: c_ast.Node) -> str:
    """Writes a type without the names of parameters, which may change."""
    unnamed = copy.deepcopy(node)
    _Unnamer().visit(unnamed)
    return str(c_generator.CGenerator().visit(c_ast.Typename(None, [], None, unnamed)))


def _layouts(header: Header) -> list[str]:
    """Asks the compiler where each field lies, and the size of each struct that cannot grow."""
    prints = []
    for struct, fields in header.structs.items():
        for name, node in fields.items():
            line = f"field {struct}.{name}: {_spelling(node)} at %zu"
            prints.append(f'printf("{line}\\n", offsetof({struct}, {name}));')
        if "struct_size" not in fields:
            prints.append(f'printf("size {struct}: %zu\\n", sizeof({struct}));')
    source = f'#include <stdio.h>\n#include "{HEADER}"\nint main(void) {{ {"".join(prints)} }}'
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "layouts")
        subprocess.run(["cc", "-xc", "-o", program, "-"], input=source, text=True, check=True)
        return subprocess.check_output([program], text=True).splitlines()
