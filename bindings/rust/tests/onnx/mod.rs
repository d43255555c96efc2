//! Just enough of ONNX's encoding to spell small models. The numbers are those of onnx.proto.

#![allow(dead_code)] // No test program uses all of it.

use plait::{ElementType, Options, Result, Session};

pub fn field(number: u8, content: &[u8]) -> Vec<u8> {
    let length = [content.len() as u8 | 0x80, (content.len() >> 7) as u8];
    [&[number << 3 | 2], &length[..], content].concat()
}

pub fn tensor(element_type: ElementType) -> Vec<u8> {
    field(1, &[1 << 3, element_type as u8])
}

pub fn sequence(item: &[u8]) -> Vec<u8> {
    field(4, &field(1, item))
}

pub fn map(key: ElementType, value: &[u8]) -> Vec<u8> {
    field(5, &[vec![1 << 3, key as u8], field(2, value)].concat())
}

pub fn optional(item: &[u8]) -> Vec<u8> {
    field(9, &field(1, item))
}

pub fn input(name: &str, declared: &[u8]) -> Vec<u8> {
    field(
        11,
        &[field(1, name.as_bytes()), field(2, declared)].concat(),
    )
}

pub fn output(name: &str, declared: &[u8]) -> Vec<u8> {
    field(
        12,
        &[field(1, name.as_bytes()), field(2, declared)].concat(),
    )
}

/// Returns a node with the attribute `k`, which is 3, if its operator is a custom one.
pub fn node(operator: &str, inputs: &[&str], output: &str) -> Vec<u8> {
    let mut parts: Vec<_> = inputs.iter().map(|x| field(1, x.as_bytes())).collect();
    parts.extend([field(2, output.as_bytes()), field(4, operator.as_bytes())]);
    if operator == "Custom" {
        let k = [field(1, b"k"), vec![3 << 3, 3, 0xa0, 1, 2]].concat();
        parts.extend([field(7, b"com.example"), field(5, &k)]);
    }
    field(1, &parts.concat())
}

pub fn model(graph: &[Vec<u8>]) -> Vec<u8> {
    let custom = [field(1, b"com.example"), vec![2 << 3, 1]].concat();
    let imports = [field(8, &[2 << 3, 21]), field(8, &custom)].concat();
    [vec![1 << 3, 10], field(7, &graph.concat()), imports].concat()
}

/// Opens a model whose input `x`, of the given type, is its output.
pub fn passing(declared: &[u8]) -> Result<Session> {
    let graph = [input("x", declared), output("x", declared)];
    Session::from_bytes(&model(&graph), &Options::new())
}

/// Opens y = Custom(x, nothing, x), of floats.
pub fn custom(options: &Options) -> Result<Session> {
    let floats = tensor(ElementType::Float32);
    let graph = [
        input("x", &floats),
        node("Custom", &["x", "", "x"], "y"),
        output("y", &floats),
    ];
    Session::from_bytes(&model(&graph), options)
}
