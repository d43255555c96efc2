"""Writes plait.h in Rust, for plait-sys."""

import subprocess

from pycparser import c_ast

from abi.header import ROOT, Header, parameters

PATH = ROOT / "bindings" / "rust" / "plait-sys" / "src" / "declarations.rs"

_TYPES = {
    "char": "c_char",
    "double": "f64",
    "float": "f32",
    "int32_t": "i32",
    "int64_t": "i64",
    "size_t": "usize",
    "uint32_t": "u32",
    "uint64_t": "u64",
    "void": "c_void",
}


def source(header: Header) -> str:
    """Returns the declarations, as rustfmt writes them."""
    parts = [
        "// Generated from plait.h by `make abi`. DO NOT EDIT.",
        "use core::ffi::{c_char, c_void};",
        "\n".join(f"pub type {name} = {_type(node)};" for name, node in header.aliases.items()),
        "\n".join(f"pub const {name}: i32 = {value};" for name, value in header.constants.items()),
        *(f"#[repr(C)] pub struct {name}([u8; 0]);" for name in header.handles),
        *(
            "#[derive(Clone, Copy, Debug, Default)] #[repr(C)]"
            f"pub struct {name} {{ {_list(fields, 'pub')} }}"
            for name, fields in header.structs.items()
        ),
        'unsafe extern "C" {',
        "\n".join(f"pub fn {name}{_signature(node)};" for name, node in header.functions.items()),
        "}",
    ]
    rustfmt = ["rustfmt", "--edition", "2024"]
    return subprocess.check_output(rustfmt, input="\n\n".join(parts), text=True)


def _type(node: c_ast.Node) -> str:
    match node:
        case c_ast.PtrDecl(type=c_ast.FuncDecl() as function):
            return f'Option<unsafe extern "C" fn{_signature(function)}>'
        case c_ast.PtrDecl(type=target):
            return f"*{'const' if 'const' in target.quals else 'mut'} {_type(target)}"
        case c_ast.TypeDecl(type=c_ast.Struct(name=name) | c_ast.IdentifierType(names=[name])):
            return _TYPES.get(name, str(name))
    raise ValueError(f"there is no Rust for the type {node}")


def _signature(function: c_ast.FuncDecl) -> str:
    return f"({_list(parameters(function))}) -> {_type(function.type)}".removesuffix(" -> c_void")


def _list(types: dict[str, c_ast.Node], visibility: str = "") -> str:
    return ", ".join(
        f"{visibility} {'r#type' if name == 'type' else name}: {_type(node)}"
        for name, node in types.items()
    )
