// Generated from plait.h by `make abi`. DO NOT EDIT.

use core::ffi::{c_char, c_void};

pub type plait_code = i32;
pub type plait_type = i32;
pub type plait_callback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        status: *mut plait_status,
        outputs: *const *mut plait_value,
        output_count: usize,
    ),
>;

pub const PLAIT_OK: i32 = 0;
pub const PLAIT_INVALID_ARGUMENT: i32 = 1;
pub const PLAIT_FILE_ERROR: i32 = 2;
pub const PLAIT_INVALID_MODEL: i32 = 3;
pub const PLAIT_UNSUPPORTED: i32 = 4;
pub const PLAIT_RUN_FAILED: i32 = 5;
pub const PLAIT_OUT_OF_MEMORY: i32 = 6;
pub const PLAIT_INTERNAL: i32 = 7;
pub const PLAIT_CANCELLED: i32 = 8;
pub const PLAIT_DEADLINE_EXCEEDED: i32 = 9;
pub const PLAIT_DEVICE_ERROR: i32 = 10;
pub const PLAIT_FLOAT32: i32 = 1;
pub const PLAIT_UINT8: i32 = 2;
pub const PLAIT_INT8: i32 = 3;
pub const PLAIT_UINT16: i32 = 4;
pub const PLAIT_INT16: i32 = 5;
pub const PLAIT_INT32: i32 = 6;
pub const PLAIT_INT64: i32 = 7;
pub const PLAIT_STRING: i32 = 8;
pub const PLAIT_BOOL: i32 = 9;
pub const PLAIT_FLOAT16: i32 = 10;
pub const PLAIT_FLOAT64: i32 = 11;
pub const PLAIT_UINT32: i32 = 12;
pub const PLAIT_UINT64: i32 = 13;
pub const PLAIT_BFLOAT16: i32 = 16;
pub const PLAIT_FLOAT8E4M3FN: i32 = 17;
pub const PLAIT_FLOAT8E4M3FNUZ: i32 = 18;
pub const PLAIT_FLOAT8E5M2: i32 = 19;
pub const PLAIT_FLOAT8E5M2FNUZ: i32 = 20;
pub const PLAIT_UINT4: i32 = 21;
pub const PLAIT_INT4: i32 = 22;
pub const PLAIT_FLOAT4E2M1: i32 = 23;
pub const PLAIT_FLOAT8E8M0: i32 = 24;
pub const PLAIT_UINT2: i32 = 25;
pub const PLAIT_INT2: i32 = 26;
pub const PLAIT_SEQUENCE: i32 = 256;
pub const PLAIT_MAP: i32 = 257;
pub const PLAIT_OPTIONAL: i32 = 258;

#[repr(C)]
pub struct plait_status([u8; 0]);

#[repr(C)]
pub struct plait_value([u8; 0]);

#[repr(C)]
pub struct plait_options([u8; 0]);

#[repr(C)]
pub struct plait_session([u8; 0]);

#[repr(C)]
pub struct plait_state([u8; 0]);

#[repr(C)]
pub struct plait_run_options([u8; 0]);

#[repr(C)]
pub struct plait_queue([u8; 0]);

#[repr(C)]
pub struct plait_context([u8; 0]);

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct plait_string {
    pub data: *const c_char,
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct plait_tensor {
    pub struct_size: usize,
    pub r#type: plait_type,
    pub rank: usize,
    pub shape: *const i64,
    pub data: *mut c_void,
    pub bytes: usize,
    pub items: *const *const plait_tensor,
    pub item_count: usize,
    pub device: *const c_char,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct plait_port {
    pub struct_size: usize,
    pub name: *const c_char,
    pub r#type: plait_type,
    pub rank: i32,
    pub shape: *const i64,
    pub size_names: *const *const c_char,
    pub type_name: *const c_char,
    pub scale_count: usize,
    pub scales: *const f32,
    pub zero_points: *const i64,
    pub quantized_axis: usize,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct plait_metadata {
    pub struct_size: usize,
    pub producer: *const c_char,
    pub graph_name: *const c_char,
    pub domain: *const c_char,
    pub description: *const c_char,
    pub graph_description: *const c_char,
    pub version: i64,
    pub custom_count: usize,
    pub custom_keys: *const *const c_char,
    pub custom_values: *const plait_string,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct plait_usage {
    pub struct_size: usize,
    pub weights: usize,
    pub working: usize,
    pub peak: usize,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct plait_operator {
    pub struct_size: usize,
    pub domain: *const c_char,
    pub name: *const c_char,
    pub output_types: *const plait_type,
    pub output_type_count: usize,
    pub compute: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            context: *mut plait_context,
        ) -> *mut plait_status,
    >,
    pub user_data: *mut c_void,
}

unsafe extern "C" {

    pub fn plait_version() -> *const c_char;
    pub fn plait_status_create(code: plait_code, message: *const c_char) -> *mut plait_status;
    pub fn plait_status_code(status: *const plait_status) -> plait_code;
    pub fn plait_status_message(status: *const plait_status) -> *const c_char;
    pub fn plait_status_release(status: *mut plait_status);
    pub fn plait_value_wrap(
        r#type: plait_type,
        shape: *const i64,
        rank: usize,
        data: *const c_void,
        bytes: usize,
        value: *mut *mut plait_value,
    ) -> *mut plait_status;
    pub fn plait_value_compose(
        type_name: *const c_char,
        items: *const *mut plait_value,
        item_count: usize,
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
    pub fn plait_convert(
        source: *const c_char,
        destination: *const c_char,
        options: *const plait_options,
        prepared: bool,
    ) -> *mut plait_status;
    pub fn plait_split(
        source: *const c_char,
        folder: *const c_char,
        stages: usize,
        balance: *const c_char,
        size_names: *const *const c_char,
        sizes: *const i64,
        size_count: usize,
        options: *const plait_options,
        prepared: bool,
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
    pub fn plait_session_metadata(
        session: *const plait_session,
        metadata: *mut plait_metadata,
    ) -> *mut plait_status;
    pub fn plait_session_usage(
        session: *const plait_session,
        usage: *mut plait_usage,
    ) -> *mut plait_status;
    pub fn plait_session_trim(session: *mut plait_session) -> *mut plait_status;
    pub fn plait_session_end_trace(
        session: *mut plait_session,
        path: *mut *const c_char,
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
    pub fn plait_run_options_set(
        run_options: *mut plait_run_options,
        key: *const c_char,
        value: *const c_char,
    ) -> *mut plait_status;
    pub fn plait_run_options_set_cancelled(
        run_options: *mut plait_run_options,
        cancelled: bool,
    ) -> *mut plait_status;
    pub fn plait_run_options_set_state(
        run_options: *mut plait_run_options,
        state: *mut plait_state,
    ) -> *mut plait_status;
    pub fn plait_run_options_release(run_options: *mut plait_run_options);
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
    pub fn plait_session_run_async(
        session: *mut plait_session,
        run_options: *const plait_run_options,
        input_names: *const *const c_char,
        inputs: *const *mut plait_value,
        input_count: usize,
        output_names: *const *const c_char,
        outputs: *const *mut plait_value,
        output_count: usize,
        callback: plait_callback,
        user_data: *mut c_void,
    ) -> *mut plait_status;
    pub fn plait_device_check(device: *const c_char) -> *mut plait_status;
    pub fn plait_session_device(
        session: *const plait_session,
        device: *mut *const c_char,
        fallback: *mut *const c_char,
    ) -> *mut plait_status;
    pub fn plait_value_wrap_device(
        device: *const c_char,
        r#type: plait_type,
        shape: *const i64,
        rank: usize,
        data: *const c_void,
        bytes: usize,
        value: *mut *mut plait_value,
    ) -> *mut plait_status;
    pub fn plait_value_copy(
        value: *const plait_value,
        device: *const c_char,
        copy: *mut *mut plait_value,
    ) -> *mut plait_status;
    pub fn plait_run_options_set_stream(
        run_options: *mut plait_run_options,
        stream: *mut c_void,
    ) -> *mut plait_status;
    pub fn plait_queue_create(
        session: *mut plait_session,
        capacity: usize,
        queue: *mut *mut plait_queue,
    ) -> *mut plait_status;
    pub fn plait_queue_push(
        queue: *mut plait_queue,
        run_options: *const plait_run_options,
        input_names: *const *const c_char,
        inputs: *const *mut plait_value,
        input_count: usize,
        output_names: *const *const c_char,
        outputs: *const *mut plait_value,
        output_count: usize,
    ) -> *mut plait_status;
    pub fn plait_queue_end(queue: *mut plait_queue) -> *mut plait_status;
    pub fn plait_queue_pop(
        queue: *mut plait_queue,
        outputs: *mut *mut plait_value,
        output_count: usize,
        popped: *mut bool,
    ) -> *mut plait_status;
    pub fn plait_queue_release(queue: *mut plait_queue);
    pub fn plait_options_add_operator(
        options: *mut plait_options,
        op: *const plait_operator,
    ) -> *mut plait_status;
    pub fn plait_context_input_count(
        context: *const plait_context,
        count: *mut usize,
    ) -> *mut plait_status;
    pub fn plait_context_output_count(
        context: *const plait_context,
        count: *mut usize,
    ) -> *mut plait_status;
    pub fn plait_context_input(
        context: *const plait_context,
        index: usize,
        tensor: *mut plait_tensor,
    ) -> *mut plait_status;
    pub fn plait_context_attribute(
        context: *const plait_context,
        name: *const c_char,
        tensor: *mut plait_tensor,
    ) -> *mut plait_status;
    pub fn plait_context_output(
        context: *mut plait_context,
        index: usize,
        r#type: plait_type,
        shape: *const i64,
        rank: usize,
        data: *mut *mut c_void,
    ) -> *mut plait_status;
    pub fn plait_context_scratch(
        context: *mut plait_context,
        bytes: usize,
        data: *mut *mut c_void,
    ) -> *mut plait_status;
    pub fn plait_context_parallel(
        context: *mut plait_context,
        count: usize,
        body: Option<unsafe extern "C" fn(user_data: *mut c_void, index: usize)>,
        user_data: *mut c_void,
    ) -> *mut plait_status;
    pub fn plait_context_check_stop(context: *const plait_context) -> *mut plait_status;

}
