//! The declarations of `plait.h`, which documents them.

#![allow(non_camel_case_types)]

use std::ffi::{CStr, c_char, c_void};

macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[repr(C)]
        pub struct $name([u8; 0]);
    )*};
}
opaque!(
    plait_status,
    plait_value,
    plait_options,
    plait_session,
    plait_state,
    plait_run_options
);

#[repr(C)]
#[derive(Default)]
pub struct plait_tensor {
    pub struct_size: usize,
    pub r#type: i32,
    pub rank: usize,
    pub shape: *const i64,
    pub data: *mut c_void,
    pub bytes: usize,
    pub items: *const *const plait_tensor,
    pub item_count: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct plait_port {
    pub struct_size: usize,
    pub name: *const c_char,
    pub r#type: i32,
    pub rank: i32,
    pub shape: *const i64,
    pub size_names: *const *const c_char,
    pub type_name: *const c_char,
    pub scale_count: usize,
    pub scales: *const f32,
    pub zero_points: *const i64,
    pub quantized_axis: usize,
}

unsafe extern "C" {
    pub safe fn plait_version() -> *const c_char;

    pub fn plait_status_code(status: *const plait_status) -> i32;
    pub fn plait_status_message(status: *const plait_status) -> *const c_char;
    pub fn plait_status_release(status: *mut plait_status);

    pub fn plait_value_wrap(
        r#type: i32,
        shape: *const i64,
        rank: usize,
        data: *const c_void,
        bytes: usize,
        value: *mut *mut plait_value,
    ) -> *mut plait_status;
    pub fn plait_value_tensor(
        value: *const plait_value,
        tensor: *mut plait_tensor,
    ) -> *mut plait_status;
    pub fn plait_value_release(value: *mut plait_value);

    pub fn plait_options_create(options: *mut *mut plait_options) -> *mut plait_status;
    pub fn plait_options_set(
        options: *mut plait_options,
        key: *const c_char,
        value: *const c_char,
    ) -> *mut plait_status;
    pub fn plait_options_release(options: *mut plait_options);

    pub fn plait_session_open(
        path: *const c_char,
        options: *const plait_options,
        session: *mut *mut plait_session,
    ) -> *mut plait_status;
    pub fn plait_session_open_bytes(
        model: *const c_void,
        bytes: usize,
        options: *const plait_options,
        session: *mut *mut plait_session,
    ) -> *mut plait_status;
    pub fn plait_session_release(session: *mut plait_session);
    pub fn plait_session_entry_names(
        session: *const plait_session,
        names: *mut *const *const c_char,
        count: *mut usize,
    ) -> *mut plait_status;
    pub fn plait_session_entry(
        session: *mut plait_session,
        name: *const c_char,
        entry: *mut *mut plait_session,
    ) -> *mut plait_status;
    pub fn plait_session_input_count(
        session: *const plait_session,
        count: *mut usize,
    ) -> *mut plait_status;
    pub fn plait_session_output_count(
        session: *const plait_session,
        count: *mut usize,
    ) -> *mut plait_status;
    pub fn plait_session_input(
        session: *const plait_session,
        index: usize,
        port: *mut plait_port,
    ) -> *mut plait_status;
    pub fn plait_session_output(
        session: *const plait_session,
        index: usize,
        port: *mut plait_port,
    ) -> *mut plait_status;
    pub fn plait_session_run(
        session: *mut plait_session,
        run_options: *const plait_run_options,
        input_names: *const *const c_char,
        inputs: *const *mut plait_value,
        input_count: usize,
        output_names: *const *const c_char,
        outputs: *mut *mut plait_value,
        output_count: usize,
    ) -> *mut plait_status;

    pub fn plait_state_create(
        session: *mut plait_session,
        output_names: *const *const c_char,
        input_names: *const *const c_char,
        count: usize,
        state: *mut *mut plait_state,
    ) -> *mut plait_status;
    pub fn plait_state_reset(state: *mut plait_state) -> *mut plait_status;
    pub fn plait_state_release(state: *mut plait_state);

    pub fn plait_run_options_create(run_options: *mut *mut plait_run_options) -> *mut plait_status;
    pub fn plait_run_options_set_state(
        run_options: *mut plait_run_options,
        state: *mut plait_state,
    ) -> *mut plait_status;
    pub fn plait_run_options_release(run_options: *mut plait_run_options);
}

/// Returns a copy of a string of the library's.
///
/// # Safety
///
/// `chars` points to a string that ends in a zero.
pub unsafe fn string(chars: *const c_char) -> String {
    // SAFETY: The caller promises it.
    unsafe { CStr::from_ptr(chars) }
        .to_string_lossy()
        .into_owned()
}
