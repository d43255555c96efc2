use std::collections::BTreeMap;

use crate::error::check;
use crate::ffi::{slice, string};
use crate::{Result, Session, sys};

/// What a file says about its model. What it does not say is empty, or 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// The tool that wrote it.
    pub producer: String,
    /// The name of its main graph.
    pub graph_name: String,
    /// Its namespace, such as `com.example`.
    pub domain: String,
    /// Of the model.
    pub description: String,
    /// Of its main graph.
    pub graph_description: String,
    /// Of the model.
    pub version: i64,
    /// Further values by name. LiteRT's are often not text.
    pub custom: BTreeMap<String, Vec<u8>>,
}

impl Session {
    /// Returns what the file says about its model.
    pub fn metadata(&self) -> Result<Metadata> {
        let mut c = sys::plait_metadata {
            struct_size: size_of::<sys::plait_metadata>(),
            ..Default::default()
        };
        // SAFETY: The struct states its size. The library gives strings, and arrays with their
        // lengths, which last as long as the session.
        unsafe {
            check(sys::plait_session_metadata(self.handle.0, &mut c))?;
            let keys = slice(c.custom_keys, c.custom_count).iter();
            let values = slice(c.custom_values, c.custom_count).iter();
            let values = values.map(|value| slice(value.data.cast(), value.bytes).to_vec());
            Ok(Metadata {
                producer: string(c.producer),
                graph_name: string(c.graph_name),
                domain: string(c.domain),
                description: string(c.description),
                graph_description: string(c.graph_description),
                version: c.version,
                custom: keys.map(|&key| string(key)).zip(values).collect(),
            })
        }
    }
}
