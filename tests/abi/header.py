"""Reads the declarations of plait.h."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from pycparser import CParser, c_ast

ROOT = Path(__file__).parents[2]
HEADER = ROOT / "include" / "plait.h"

# The parser must be told which words are types, and can do without the system's headers.
_STANDARD_TYPES = ("bool", "size_t", "int32_t", "int64_t", "uint32_t", "uint64_t")


@dataclass
class Header:
    """The declarations by name, in order. Types are pycparser's nodes."""

    handles: list[str] = field(default_factory=list)
    aliases: dict[str, c_ast.Node] = field(default_factory=dict)
    constants: dict[str, int] = field(default_factory=dict)
    structs: dict[str, dict[str, c_ast.Node]] = field(default_factory=dict)
    functions: dict[str, c_ast.FuncDecl] = field(default_factory=dict)


def read() -> Header:
    """Parses the header."""
    text = re.sub(r"#include .*", "", HEADER.read_text())
    text = subprocess.check_output(["cc", "-E", "-P", "-"], input=text, text=True)
    prelude = f"typedef int {', '.join(_STANDARD_TYPES)};"
    header = Header()
    for node in CParser().parse(prelude + text).ext[len(_STANDARD_TYPES) :]:
        match node:
            case c_ast.Decl(type=c_ast.FuncDecl()):
                header.functions[node.name] = node.type
            case c_ast.Decl(type=c_ast.Enum(values=values)):
                header.constants |= {each.name: int(each.value.value) for each in values}
            case c_ast.Typedef(type=c_ast.TypeDecl(type=c_ast.Struct(decls=None))):
                header.handles.append(node.name)
            case c_ast.Typedef(type=c_ast.TypeDecl(type=c_ast.Struct(decls=fields))):
                header.structs[node.name] = {each.name: each.type for each in fields}
            case c_ast.Typedef():
                header.aliases[node.name] = node.type
            case _:
                raise ValueError(f"{HEADER} has a new kind of declaration: {node}")
    return header


def parameters(function: c_ast.FuncDecl) -> dict[str, c_ast.Node]:
    """Returns the type of each parameter. That of `(void)` has no name, and is none."""
    return {each.name: each.type for each in function.args.params if each.name}
