// Written from jitkiln.h by bindings/shared/declare.py. Do not edit.

use core::ffi::{c_char, c_void};

opaque!(
    jitkiln_error,
    jitkiln_compiler,
    jitkiln_program,
    jitkiln_job,
    jitkiln_binary,
    jitkiln_module,
    jitkiln_kernel,
    jitkiln_symbol,
    jitkiln_family,
    jitkiln_batch,
    jitkiln_event,
    jitkiln_layout,
    jitkiln_search,
    jitkiln_tuner,
    jitkiln_report,
);

pub type jitkiln_status = i32;
pub type jitkiln_severity = i32;
pub type jitkiln_kind = i32;
pub type jitkiln_scalar = i32;
pub type jitkiln_type = u32;
pub type jitkiln_cache_mode = i32;
pub type jitkiln_output = i32;
pub type jitkiln_front_end = i32;
pub type jitkiln_cache_outcome = i32;
pub type jitkiln_format = i32;
pub type jitkiln_space = i32;
pub type jitkiln_form = i32;
pub type jitkiln_order = i32;
pub type jitkiln_attribute = i32;
pub type jitkiln_cache_preference = i32;
pub type jitkiln_spec_mode = i32;
pub type jitkiln_value_kind = i32;
pub type jitkiln_report_origin = i32;
pub type jitkiln_candidate_status = i32;
pub type jitkiln_report_format = i32;

pub const JITKILN_VERSION_MAJOR: u32 = 1;
pub const JITKILN_VERSION_MINOR: u32 = 1;
pub const JITKILN_VERSION_PATCH: u32 = 0;
pub const JITKILN_OK: jitkiln_status = 0;
pub const JITKILN_ERROR_INVALID_ARGUMENT: jitkiln_status = 1;
pub const JITKILN_ERROR_NOT_FOUND: jitkiln_status = 2;
pub const JITKILN_ERROR_IO: jitkiln_status = 3;
pub const JITKILN_ERROR_NO_TOOLKIT: jitkiln_status = 4;
pub const JITKILN_ERROR_NO_DEVICE: jitkiln_status = 5;
pub const JITKILN_ERROR_COMPILE: jitkiln_status = 6;
pub const JITKILN_ERROR_LINK: jitkiln_status = 7;
pub const JITKILN_ERROR_BAD_IMAGE: jitkiln_status = 8;
pub const JITKILN_ERROR_CANCELLED: jitkiln_status = 9;
pub const JITKILN_ERROR_TIMEOUT: jitkiln_status = 10;
pub const JITKILN_ERROR_CRASHED: jitkiln_status = 11;
pub const JITKILN_ERROR_OUT_OF_MEMORY: jitkiln_status = 12;
pub const JITKILN_ERROR_LIMIT: jitkiln_status = 13;
pub const JITKILN_ERROR_UNSUPPORTED: jitkiln_status = 14;
pub const JITKILN_ERROR_CUDA: jitkiln_status = 15;
pub const JITKILN_ERROR_CONFLICT: jitkiln_status = 16;
pub const JITKILN_ERROR_INTERNAL: jitkiln_status = 17;
pub const JITKILN_SEVERITY_ERROR: jitkiln_severity = 1;
pub const JITKILN_SEVERITY_WARNING: jitkiln_severity = 2;
pub const JITKILN_SEVERITY_NOTE: jitkiln_severity = 3;
pub const JITKILN_SEVERITY_DEBUG: jitkiln_severity = 4;
pub const JITKILN_KIND_UNKNOWN: jitkiln_kind = 0;
pub const JITKILN_KIND_POINTER: jitkiln_kind = 1;
pub const JITKILN_KIND_INTEGER: jitkiln_kind = 2;
pub const JITKILN_KIND_FLOAT: jitkiln_kind = 3;
pub const JITKILN_KIND_STRUCT: jitkiln_kind = 4;
pub const JITKILN_SCALAR_NONE: jitkiln_scalar = 0;
pub const JITKILN_SCALAR_BOOL: jitkiln_scalar = 1;
pub const JITKILN_SCALAR_INT8: jitkiln_scalar = 2;
pub const JITKILN_SCALAR_UINT8: jitkiln_scalar = 3;
pub const JITKILN_SCALAR_INT16: jitkiln_scalar = 4;
pub const JITKILN_SCALAR_UINT16: jitkiln_scalar = 5;
pub const JITKILN_SCALAR_INT32: jitkiln_scalar = 6;
pub const JITKILN_SCALAR_UINT32: jitkiln_scalar = 7;
pub const JITKILN_SCALAR_INT64: jitkiln_scalar = 8;
pub const JITKILN_SCALAR_UINT64: jitkiln_scalar = 9;
pub const JITKILN_SCALAR_INT128: jitkiln_scalar = 10;
pub const JITKILN_SCALAR_UINT128: jitkiln_scalar = 11;
pub const JITKILN_SCALAR_FLOAT16: jitkiln_scalar = 12;
pub const JITKILN_SCALAR_BFLOAT16: jitkiln_scalar = 13;
pub const JITKILN_SCALAR_FLOAT32: jitkiln_scalar = 14;
pub const JITKILN_SCALAR_FLOAT64: jitkiln_scalar = 15;
pub const JITKILN_SCALAR_COMPLEX64: jitkiln_scalar = 16;
pub const JITKILN_SCALAR_COMPLEX128: jitkiln_scalar = 17;
pub const JITKILN_SCALAR_FLOAT8_E4M3: jitkiln_scalar = 18;
pub const JITKILN_SCALAR_FLOAT8_E5M2: jitkiln_scalar = 19;
pub const JITKILN_SCALAR_FLOAT8_E8M0: jitkiln_scalar = 20;
pub const JITKILN_TYPE_POINTER: jitkiln_type = 0x801;
pub const JITKILN_TYPE_INT8: jitkiln_type = 0x102;
pub const JITKILN_TYPE_INT16: jitkiln_type = 0x202;
pub const JITKILN_TYPE_INT32: jitkiln_type = 0x402;
pub const JITKILN_TYPE_INT64: jitkiln_type = 0x802;
pub const JITKILN_TYPE_FLOAT16: jitkiln_type = 0x263;
pub const JITKILN_TYPE_BFLOAT16: jitkiln_type = 0x26b;
pub const JITKILN_TYPE_FLOAT32: jitkiln_type = 0x403;
pub const JITKILN_TYPE_FLOAT64: jitkiln_type = 0x803;
pub const JITKILN_CACHE_DEFAULT: jitkiln_cache_mode = 0;
pub const JITKILN_CACHE_ON: jitkiln_cache_mode = 1;
pub const JITKILN_CACHE_READ_ONLY: jitkiln_cache_mode = 2;
pub const JITKILN_CACHE_OFF: jitkiln_cache_mode = 3;
pub const JITKILN_OUTPUT_LOADABLE: jitkiln_output = 0;
pub const JITKILN_OUTPUT_RELOCATABLE: jitkiln_output = 1;
pub const JITKILN_OUTPUT_PTX: jitkiln_output = 2;
pub const JITKILN_OUTPUT_LTO_IR: jitkiln_output = 3;
pub const JITKILN_FRONT_END_AUTO: jitkiln_front_end = 0;
pub const JITKILN_FRONT_END_NVRTC: jitkiln_front_end = 1;
pub const JITKILN_FRONT_END_NVCC: jitkiln_front_end = 2;
pub const JITKILN_CACHE_OUTCOME_OFF: jitkiln_cache_outcome = 0;
pub const JITKILN_CACHE_OUTCOME_HIT: jitkiln_cache_outcome = 1;
pub const JITKILN_CACHE_OUTCOME_MISS: jitkiln_cache_outcome = 2;
pub const JITKILN_CACHE_OUTCOME_PREBUILT: jitkiln_cache_outcome = 3;
pub const JITKILN_FORMAT_CUBIN: jitkiln_format = 1;
pub const JITKILN_FORMAT_PTX: jitkiln_format = 2;
pub const JITKILN_FORMAT_LTO_IR: jitkiln_format = 3;
pub const JITKILN_FORMAT_FATBIN: jitkiln_format = 4;
pub const JITKILN_FORMAT_OBJECT: jitkiln_format = 5;
pub const JITKILN_FORMAT_ARCHIVE: jitkiln_format = 6;
pub const JITKILN_SPACE_CONSTANT: jitkiln_space = 1;
pub const JITKILN_SPACE_GLOBAL: jitkiln_space = 2;
pub const JITKILN_SPACE_MANAGED: jitkiln_space = 3;
pub const JITKILN_LIMITED_BY_WARPS: u32 = 1;
pub const JITKILN_LIMITED_BY_REGISTERS: u32 = 2;
pub const JITKILN_LIMITED_BY_SHARED: u32 = 4;
pub const JITKILN_LIMITED_BY_BLOCKS: u32 = 8;
pub const JITKILN_LIMITED_BY_BARRIERS: u32 = 16;
pub const JITKILN_FORM_UNKNOWN: jitkiln_form = 0;
pub const JITKILN_FORM_NUMBER: jitkiln_form = 1;
pub const JITKILN_FORM_ENUM: jitkiln_form = 2;
pub const JITKILN_FORM_POINTER: jitkiln_form = 3;
pub const JITKILN_FORM_ARRAY: jitkiln_form = 4;
pub const JITKILN_FORM_VECTOR: jitkiln_form = 5;
pub const JITKILN_FORM_STRUCT: jitkiln_form = 6;
pub const JITKILN_FORM_UNION: jitkiln_form = 7;
pub const JITKILN_FORM_SPAN: jitkiln_form = 8;
pub const JITKILN_FORM_MDSPAN: jitkiln_form = 9;
pub const JITKILN_ORDER_NONE: jitkiln_order = 0;
pub const JITKILN_ORDER_ROW_MAJOR: jitkiln_order = 1;
pub const JITKILN_ORDER_COLUMN_MAJOR: jitkiln_order = 2;
pub const JITKILN_ORDER_STRIDED: jitkiln_order = 3;
pub const JITKILN_CURRENT_DEVICE: i32 = -1;
pub const JITKILN_ATTRIBUTE_MAX_THREADS_PER_BLOCK: jitkiln_attribute = 0;
pub const JITKILN_ATTRIBUTE_SHARED_SIZE_BYTES: jitkiln_attribute = 1;
pub const JITKILN_ATTRIBUTE_CONST_SIZE_BYTES: jitkiln_attribute = 2;
pub const JITKILN_ATTRIBUTE_LOCAL_SIZE_BYTES: jitkiln_attribute = 3;
pub const JITKILN_ATTRIBUTE_NUM_REGS: jitkiln_attribute = 4;
pub const JITKILN_ATTRIBUTE_PTX_VERSION: jitkiln_attribute = 5;
pub const JITKILN_ATTRIBUTE_BINARY_VERSION: jitkiln_attribute = 6;
pub const JITKILN_ATTRIBUTE_CACHE_MODE_CA: jitkiln_attribute = 7;
pub const JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: jitkiln_attribute = 8;
pub const JITKILN_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: jitkiln_attribute = 9;
pub const JITKILN_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: jitkiln_attribute = 10;
pub const JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: jitkiln_attribute = 11;
pub const JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: jitkiln_attribute = 12;
pub const JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: jitkiln_attribute = 13;
pub const JITKILN_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: jitkiln_attribute = 14;
pub const JITKILN_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: jitkiln_attribute = 15;
pub const JITKILN_PREFER_NONE: jitkiln_cache_preference = 0;
pub const JITKILN_PREFER_SHARED: jitkiln_cache_preference = 1;
pub const JITKILN_PREFER_L1: jitkiln_cache_preference = 2;
pub const JITKILN_PREFER_EQUAL: jitkiln_cache_preference = 3;
pub const JITKILN_LAUNCH_COOPERATIVE: u32 = 1;
pub const JITKILN_LAUNCH_DEPENDENT: u32 = 2;
pub const JITKILN_LAUNCH_OVER_ELEMENTS: u32 = 4;
pub const JITKILN_LAUNCH_ALL_SHARED: u32 = 8;
pub const JITKILN_LAUNCH_PROGRAM_SHARED: u32 = 16;
pub const JITKILN_LAUNCH_OVER_2D: u32 = 32;
pub const JITKILN_LAUNCH_OVER_3D: u32 = 64;
pub const JITKILN_SPEC_MODE_SYMBOL: jitkiln_spec_mode = 0;
pub const JITKILN_SPEC_MODE_FOLDED: jitkiln_spec_mode = 1;
pub const JITKILN_SPEC_MODE_ADAPTIVE: jitkiln_spec_mode = 2;
pub const JITKILN_TYPE_VALUE: u32 = 7;
pub const JITKILN_RECORD_PARTIAL: u32 = 1;
pub const JITKILN_VALUE_NULL: jitkiln_value_kind = 0;
pub const JITKILN_VALUE_BOOL: jitkiln_value_kind = 1;
pub const JITKILN_VALUE_INTEGER: jitkiln_value_kind = 2;
pub const JITKILN_VALUE_REAL: jitkiln_value_kind = 3;
pub const JITKILN_VALUE_COMPLEX: jitkiln_value_kind = 4;
pub const JITKILN_VALUE_NAME: jitkiln_value_kind = 5;
pub const JITKILN_VALUE_SEQUENCE: jitkiln_value_kind = 6;
pub const JITKILN_VALUE_MAPPING: jitkiln_value_kind = 7;
pub const JITKILN_VALUE_DATA: jitkiln_value_kind = 8;
pub const JITKILN_VALUE_ARRAY: jitkiln_value_kind = 9;
pub const JITKILN_VALUE_CONVERT: u32 = 1;
pub const JITKILN_VALUE_READ_ONLY: u32 = 2;
pub const JITKILN_TENSOR_MAP_BYTES: u32 = 128;
pub const JITKILN_TENSOR_MAP_FILL_NAN: u32 = 1;
pub const JITKILN_SUBMIT_KEEP: u32 = 1;
pub const JITKILN_TIME_WARM_L2: u32 = 1;
pub const JITKILN_TUNE_OFF: u32 = 1;
pub const JITKILN_TUNE_IN_PLACE: u32 = 2;
pub const JITKILN_TUNE_WARM_L2: u32 = 4;
pub const JITKILN_TUNE_NO_CHECK: u32 = 8;
pub const JITKILN_TUNE_OWN_TOLERANCE: u32 = 16;
pub const JITKILN_TUNE_SHOW_PROGRESS: u32 = 32;
pub const JITKILN_TUNING_AGAIN: u32 = 1;
pub const JITKILN_TUNING_ONLY_KNOWN: u32 = 2;
pub const JITKILN_TUNING_HAS_REFERENCE: u32 = 4;
pub const JITKILN_REPORT_TUNED: jitkiln_report_origin = 1;
pub const JITKILN_REPORT_STORED: jitkiln_report_origin = 2;
pub const JITKILN_REPORT_NEAREST: jitkiln_report_origin = 3;
pub const JITKILN_REPORT_DEFAULT: jitkiln_report_origin = 4;
pub const JITKILN_CANDIDATE_OK: jitkiln_candidate_status = 0;
pub const JITKILN_CANDIDATE_NOT_BUILT: jitkiln_candidate_status = 1;
pub const JITKILN_CANDIDATE_CANNOT_LAUNCH: jitkiln_candidate_status = 2;
pub const JITKILN_CANDIDATE_FAULTED: jitkiln_candidate_status = 3;
pub const JITKILN_CANDIDATE_TOO_SLOW: jitkiln_candidate_status = 4;
pub const JITKILN_CANDIDATE_DIFFERS: jitkiln_candidate_status = 5;
pub const JITKILN_CANDIDATE_NOT_TIMED: jitkiln_candidate_status = 6;
pub const JITKILN_REPORT_TABLE: jitkiln_report_format = 0;
pub const JITKILN_REPORT_JSON: jitkiln_report_format = 1;
pub const JITKILN_REPORT_CSV: jitkiln_report_format = 2;
pub const JITKILN_MAX_FILL_VALUE_BYTES: u32 = 256;
pub const JITKILN_STREAM_NON_BLOCKING: u32 = 1;
pub const JITKILN_EVENT_NO_TIMING: u32 = 1;

pub type jitkiln_log_callback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        severity: jitkiln_severity,
        message: *const c_char,
    ),
>;

pub type jitkiln_shared_bytes_callback = Option<
    unsafe extern "C" fn(user_data: *mut c_void, block_size: u32) -> u32,
>;

pub type jitkiln_tuning_callback = Option<
    unsafe extern "C" fn(user_data: *mut c_void, done: u64, planned: u64) -> i32,
>;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_diagnostic {
    pub struct_size: usize,
    pub file: *const c_char,
    pub text: *const c_char,
    pub line: u32,
    pub severity: jitkiln_severity,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_toolkit_info {
    pub struct_size: usize,
    pub root: *const c_char,
    pub found_by: *const c_char,
    pub nvrtc_path: *const c_char,
    pub nvjitlink_path: *const c_char,
    pub include_paths: *const *const c_char,
    pub include_path_count: usize,
    pub architectures: *const u32,
    pub architecture_count: usize,
    pub nvrtc_version: u32,
    pub nvjitlink_version: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_counters {
    pub struct_size: usize,
    pub memory_hits: u64,
    pub disk_hits: u64,
    pub misses: u64,
    pub compiles: u64,
    pub links: u64,
    pub workers_started: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_cache_info {
    pub struct_size: usize,
    pub directory: *const c_char,
    pub disk_entries: u64,
    pub disk_bytes: u64,
    pub disk_limit: u64,
    pub memory_entries: u64,
    pub memory_bytes: u64,
    pub memory_limit: u64,
    pub mode: jitkiln_cache_mode,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_binary_info {
    pub struct_size: usize,
    pub target_count: usize,
    pub output: jitkiln_output,
    pub cache: jitkiln_cache_outcome,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_target_info {
    pub struct_size: usize,
    pub architecture: *const c_char,
    pub log: *const c_char,
    pub image_count: usize,
    pub diagnostic_count: usize,
    pub kernel_count: usize,
    pub symbol_count: usize,
    pub spec_count: usize,
    pub max_shared_bytes: u32,
    pub reserved: u32,
    pub front_end_reason: *const c_char,
    pub front_end: jitkiln_front_end,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_image_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub data: *const c_void,
    pub size: usize,
    pub format: jitkiln_format,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_kernel_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub lowered_name: *const c_char,
    pub param_count: usize,
    pub has_resources: i32,
    pub registers: u32,
    pub static_shared_bytes: u32,
    pub local_bytes: u32,
    pub stack_bytes: u32,
    pub max_threads: u32,
    pub cluster: [u32; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_param_info {
    pub struct_size: usize,
    pub type_name: *const c_char,
    pub offset: u32,
    pub size: u32,
    pub kind: jitkiln_kind,
    pub scalar: jitkiln_scalar,
    pub element: jitkiln_scalar,
    pub element_is_const: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_symbol_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub lowered_name: *const c_char,
    pub size: usize,
    pub space: jitkiln_space,
    pub reserved: u32,
    pub is_const: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_spec_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub type_name: *const c_char,
    pub default_value: *const c_void,
    pub size: u32,
    pub kind: jitkiln_kind,
    pub scalar: jitkiln_scalar,
    pub element: jitkiln_scalar,
    pub folded: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_occupancy {
    pub struct_size: usize,
    pub block_size: u32,
    pub active_blocks: u32,
    pub active_warps: u32,
    pub max_warps: u32,
    pub limited_by: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_layout_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub element: *const jitkiln_layout,
    pub size: usize,
    pub element_count: usize,
    pub member_count: usize,
    pub enumerator_count: usize,
    pub dimension_count: usize,
    pub data_offset: usize,
    pub form: jitkiln_form,
    pub alignment: u32,
    pub scalar: jitkiln_scalar,
    pub element_is_const: i32,
    pub has_members: i32,
    pub index_scalar: jitkiln_scalar,
    pub order: jitkiln_order,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_member_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub layout: *const jitkiln_layout,
    pub offset: usize,
    pub is_base: i32,
    pub bit_count: u32,
    pub first_bit: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_enumerator_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub value: i64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_dimension_info {
    pub struct_size: usize,
    pub fixed_extent: u64,
    pub extent_offset: usize,
    pub stride_offset: usize,
    pub is_fixed: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_launch_config {
    pub struct_size: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: [u32; 3],
    pub shared_bytes: u32,
    pub flags: u32,
    pub priority: i32,
    pub stream: *mut c_void,
    pub elements: u64,
    pub attributes: *const c_void,
    pub attribute_count: usize,
    pub spec_names: *const *const c_char,
    pub spec_values: *const *const c_void,
    pub spec_types: *const jitkiln_type,
    pub spec_count: usize,
    pub stream_stamp: u64,
    pub argument_stamps: *const u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_field {
    pub struct_size: usize,
    pub name: *const c_char,
    pub offset: usize,
    pub count: usize,
    pub element: jitkiln_type,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_value {
    pub struct_size: usize,
    pub kind: jitkiln_value_kind,
    pub flags: u32,
    pub name: *const c_char,
    pub integer: i64,
    pub real: f64,
    pub imaginary: f64,
    pub data: *const c_void,
    pub count: usize,
    pub element: jitkiln_type,
    pub rank: u32,
    pub address: u64,
    pub shape: *const i64,
    pub strides: *const i64,
    pub may_write: *mut i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_tensor_map_config {
    pub struct_size: usize,
    pub r#box: *const u32,
    pub steps: *const u32,
    pub swizzle_bytes: u32,
    pub l2_promotion_bytes: u32,
    pub flags: u32,
    pub reserved: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_array_info {
    pub struct_size: usize,
    pub address: u64,
    pub size: u64,
    pub expected: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_timing_config {
    pub struct_size: usize,
    pub arrays: *const jitkiln_array_info,
    pub array_count: usize,
    pub runs: u32,
    pub flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_timing {
    pub struct_size: usize,
    pub seconds: f64,
    pub least_seconds: f64,
    pub most_seconds: f64,
    pub runs: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_tuning_parameter {
    pub struct_size: usize,
    pub name: *const c_char,
    pub values: *const *const c_char,
    pub value_count: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_tuner_config {
    pub struct_size: usize,
    pub parameters: *const jitkiln_tuning_parameter,
    pub parameter_count: usize,
    pub r#where: *const c_char,
    pub grid: *const c_char,
    pub elements: *const c_char,
    pub block: *const c_char,
    pub cluster: *const c_char,
    pub shared_bytes: *const c_char,
    pub problem: *const c_char,
    pub evaluations: u64,
    pub seconds: f64,
    pub candidate_seconds: f64,
    pub relative_tolerance: f64,
    pub absolute_tolerance: f64,
    pub seed: u64,
    pub flags: u32,
    pub reserved: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_tuning_config {
    pub struct_size: usize,
    pub arrays: *const jitkiln_array_info,
    pub array_count: usize,
    pub callback: jitkiln_tuning_callback,
    pub user_data: *mut c_void,
    pub flags: u32,
    pub reserved: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_report_info {
    pub struct_size: usize,
    pub kernel: *const c_char,
    pub device: *const c_char,
    pub problem: *const c_char,
    pub parameter_names: *const *const c_char,
    pub parameter_count: usize,
    pub candidate_count: usize,
    pub space_size: u64,
    pub seconds: f64,
    pub origin: jitkiln_report_origin,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_candidate_info {
    pub struct_size: usize,
    pub values: *const *const c_char,
    pub message: *const c_char,
    pub seconds: f64,
    pub timed_at: f64,
    pub registers: u32,
    pub shared_bytes: u32,
    pub local_bytes: u32,
    pub status: jitkiln_candidate_status,
    pub was_stored: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct jitkiln_device_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub architecture: *const c_char,
    pub memory_bytes: u64,
    pub ordinal: i32,
    pub multiprocessors: u32,
    pub max_threads_per_block: u32,
    pub max_threads_per_multiprocessor: u32,
    pub max_shared_bytes_per_block: u32,
    pub max_shared_bytes_per_multiprocessor: u32,
}

sized!(
    jitkiln_diagnostic,
    jitkiln_toolkit_info,
    jitkiln_counters,
    jitkiln_cache_info,
    jitkiln_binary_info,
    jitkiln_target_info,
    jitkiln_image_info,
    jitkiln_kernel_info,
    jitkiln_param_info,
    jitkiln_symbol_info,
    jitkiln_spec_info,
    jitkiln_occupancy,
    jitkiln_layout_info,
    jitkiln_member_info,
    jitkiln_enumerator_info,
    jitkiln_dimension_info,
    jitkiln_launch_config,
    jitkiln_field,
    jitkiln_value,
    jitkiln_tensor_map_config,
    jitkiln_array_info,
    jitkiln_timing_config,
    jitkiln_timing,
    jitkiln_tuning_parameter,
    jitkiln_tuner_config,
    jitkiln_tuning_config,
    jitkiln_report_info,
    jitkiln_candidate_info,
    jitkiln_device_info,
);

extern "C" {
    pub fn jitkiln_get_version() -> *const c_char;
    pub fn jitkiln_status_get_name(status: jitkiln_status) -> *const c_char;
    pub fn jitkiln_error_retain(error: *mut jitkiln_error) -> *mut jitkiln_error;
    pub fn jitkiln_error_release(error: *mut jitkiln_error);
    pub fn jitkiln_error_get_status(error: *const jitkiln_error) -> jitkiln_status;
    pub fn jitkiln_error_get_message(error: *const jitkiln_error) -> *const c_char;
    pub fn jitkiln_error_get_cuda_code(error: *const jitkiln_error) -> i32;
    pub fn jitkiln_error_get_log(error: *const jitkiln_error) -> *const c_char;
    pub fn jitkiln_error_get_diagnostic_count(error: *const jitkiln_error) -> usize;
    pub fn jitkiln_error_get_diagnostic(
        failure: *const jitkiln_error,
        index: usize,
        diagnostic: *mut jitkiln_diagnostic,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_create(
        compiler: *mut *mut jitkiln_compiler,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_retain(compiler: *mut jitkiln_compiler) -> *mut jitkiln_compiler;
    pub fn jitkiln_compiler_release(compiler: *mut jitkiln_compiler);
    pub fn jitkiln_compiler_set_toolkit(
        compiler: *mut jitkiln_compiler,
        path: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_set_worker_count(
        compiler: *mut jitkiln_compiler,
        count: u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_set_in_process(
        compiler: *mut jitkiln_compiler,
        enabled: i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_set_log_callback(
        compiler: *mut jitkiln_compiler,
        up_to: jitkiln_severity,
        callback: jitkiln_log_callback,
        user_data: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_get_toolkit_info(
        compiler: *const jitkiln_compiler,
        info: *mut jitkiln_toolkit_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_set_cache_mode(
        compiler: *mut jitkiln_compiler,
        mode: jitkiln_cache_mode,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_set_cache_directory(
        compiler: *mut jitkiln_compiler,
        path: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_set_cache_limits(
        compiler: *mut jitkiln_compiler,
        memory_bytes: u64,
        disk_bytes: u64,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_get_counters(
        compiler: *const jitkiln_compiler,
        counters: *mut jitkiln_counters,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_get_cache_info(
        compiler: *const jitkiln_compiler,
        info: *mut jitkiln_cache_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_clear_cache(
        compiler: *mut jitkiln_compiler,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_compiler_trim_cache(
        compiler: *mut jitkiln_compiler,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_create(
        compiler: *mut jitkiln_compiler,
        program: *mut *mut jitkiln_program,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_clone(
        program: *const jitkiln_program,
        clone: *mut *mut jitkiln_program,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_retain(program: *mut jitkiln_program) -> *mut jitkiln_program;
    pub fn jitkiln_program_release(program: *mut jitkiln_program);
    pub fn jitkiln_program_add_source(
        program: *mut jitkiln_program,
        name: *const c_char,
        text: *const c_char,
        size: usize,
        options: *const *const c_char,
        option_count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_source_file(
        program: *mut jitkiln_program,
        path: *const c_char,
        options: *const *const c_char,
        option_count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_header(
        program: *mut jitkiln_program,
        name: *const c_char,
        text: *const c_char,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_include_path(
        program: *mut jitkiln_program,
        path: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_option(
        program: *mut jitkiln_program,
        option: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_name(
        program: *mut jitkiln_program,
        expression: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_input(
        program: *mut jitkiln_program,
        name: *const c_char,
        data: *const c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_input_file(
        program: *mut jitkiln_program,
        path: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_input_binary(
        program: *mut jitkiln_program,
        binary: *const jitkiln_binary,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_prebuilt(
        program: *mut jitkiln_program,
        binary: *const jitkiln_binary,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_self_contained(
        program: *mut jitkiln_program,
        enabled: i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_library(
        program: *mut jitkiln_program,
        name: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_library_path(
        program: *mut jitkiln_program,
        path: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_link_option(
        program: *mut jitkiln_program,
        option: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_add_target(
        program: *mut jitkiln_program,
        architecture: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_output(
        program: *mut jitkiln_program,
        output: jitkiln_output,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_lto(
        program: *mut jitkiln_program,
        enabled: i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_exact_nvrtc(
        program: *mut jitkiln_program,
        enabled: i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_front_end(
        program: *mut jitkiln_program,
        front_end: jitkiln_front_end,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_time_limit(
        program: *mut jitkiln_program,
        seconds: f64,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_memory_limit(
        program: *mut jitkiln_program,
        bytes: u64,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_shared_reserve(
        program: *mut jitkiln_program,
        bytes: u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_shared_cap(
        program: *mut jitkiln_program,
        bytes: u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_shared_needs(
        program: *mut jitkiln_program,
        least_bytes: u32,
        tuned_bytes: u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_declare_spec(
        program: *mut jitkiln_program,
        name: *const c_char,
        symbol: *const c_char,
        offset: usize,
        r#type: jitkiln_type,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_specs(
        program: *mut jitkiln_program,
        names: *const *const c_char,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_set_spec_text(
        program: *mut jitkiln_program,
        name: *const c_char,
        text: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_fold_spec(
        program: *mut jitkiln_program,
        name: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_build(
        program: *const jitkiln_program,
        binary: *mut *mut jitkiln_binary,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_program_start(
        program: *const jitkiln_program,
        job: *mut *mut jitkiln_job,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_job_retain(job: *mut jitkiln_job) -> *mut jitkiln_job;
    pub fn jitkiln_job_release(job: *mut jitkiln_job);
    pub fn jitkiln_job_wait(
        job: *mut jitkiln_job,
        seconds: f64,
        ended: *mut i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_job_get_fd(
        job: *mut jitkiln_job,
        fd: *mut i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_job_cancel(
        job: *mut jitkiln_job,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_job_get_binary(
        job: *mut jitkiln_job,
        binary: *mut *mut jitkiln_binary,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_open(
        compiler: *mut jitkiln_compiler,
        data: *const c_void,
        size: usize,
        binary: *mut *mut jitkiln_binary,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_open_file(
        compiler: *mut jitkiln_compiler,
        path: *const c_char,
        binary: *mut *mut jitkiln_binary,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_retain(binary: *mut jitkiln_binary) -> *mut jitkiln_binary;
    pub fn jitkiln_binary_release(binary: *mut jitkiln_binary);
    pub fn jitkiln_binary_get_bundle(
        binary: *const jitkiln_binary,
        data: *mut *const c_void,
        size: *mut usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_save_bundle(
        binary: *const jitkiln_binary,
        path: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_file(
        binary: *const jitkiln_binary,
        index: usize,
        path: *mut *const c_char,
        is_system: *mut i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_member(
        binary: *const jitkiln_binary,
        index: usize,
        member: *mut *mut jitkiln_binary,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_info(
        binary: *const jitkiln_binary,
        info: *mut jitkiln_binary_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_target_info(
        binary: *const jitkiln_binary,
        target: usize,
        info: *mut jitkiln_target_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_image_info(
        binary: *const jitkiln_binary,
        target: usize,
        index: usize,
        info: *mut jitkiln_image_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_diagnostic(
        binary: *const jitkiln_binary,
        target: usize,
        index: usize,
        diagnostic: *mut jitkiln_diagnostic,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_kernel_info(
        binary: *const jitkiln_binary,
        target: usize,
        index: usize,
        info: *mut jitkiln_kernel_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_param_info(
        binary: *const jitkiln_binary,
        target: usize,
        kernel: usize,
        index: usize,
        info: *mut jitkiln_param_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_symbol_info(
        binary: *const jitkiln_binary,
        target: usize,
        index: usize,
        info: *mut jitkiln_symbol_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_spec_info(
        binary: *const jitkiln_binary,
        target: usize,
        index: usize,
        info: *mut jitkiln_spec_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_find_kernel(
        binary: *const jitkiln_binary,
        target: usize,
        name: *const c_char,
        index: *mut usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_find_symbol(
        binary: *const jitkiln_binary,
        target: usize,
        name: *const c_char,
        index: *mut usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_occupancy(
        binary: *const jitkiln_binary,
        target: usize,
        kernel: usize,
        block_size: u32,
        shared_bytes: u32,
        occupancy: *mut jitkiln_occupancy,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_param_name(
        binary: *const jitkiln_binary,
        target: usize,
        kernel: usize,
        index: usize,
        name: *mut *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_param_layout(
        binary: *const jitkiln_binary,
        target: usize,
        kernel: usize,
        index: usize,
        layout: *mut *const jitkiln_layout,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_symbol_layout(
        binary: *const jitkiln_binary,
        target: usize,
        index: usize,
        layout: *mut *const jitkiln_layout,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_get_spec_layout(
        binary: *const jitkiln_binary,
        target: usize,
        index: usize,
        layout: *mut *const jitkiln_layout,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_binary_find_layout(
        binary: *const jitkiln_binary,
        target: usize,
        name: *const c_char,
        layout: *mut *const jitkiln_layout,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_layout_get_info(
        layout: *const jitkiln_layout,
        info: *mut jitkiln_layout_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_layout_get_member_info(
        layout: *const jitkiln_layout,
        index: usize,
        info: *mut jitkiln_member_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_layout_get_enumerator_info(
        layout: *const jitkiln_layout,
        index: usize,
        info: *mut jitkiln_enumerator_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_layout_get_dimension_info(
        layout: *const jitkiln_layout,
        index: usize,
        info: *mut jitkiln_dimension_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_module_load(
        binary: *const jitkiln_binary,
        module: *mut *mut jitkiln_module,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_module_retain(module: *mut jitkiln_module) -> *mut jitkiln_module;
    pub fn jitkiln_module_release(module: *mut jitkiln_module);
    pub fn jitkiln_trim(error: *mut *mut jitkiln_error) -> jitkiln_status;
    pub fn jitkiln_module_get_binary(
        module: *const jitkiln_module,
        binary: *mut *mut jitkiln_binary,
        target: *mut usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_module_get_kernel(
        module: *const jitkiln_module,
        name: *const c_char,
        kernel: *mut *mut jitkiln_kernel,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_module_get_symbol(
        module: *const jitkiln_module,
        name: *const c_char,
        symbol: *mut *mut jitkiln_symbol,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_module_get_culibrary(
        module: *mut jitkiln_module,
        library: *mut *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_symbol_retain(symbol: *mut jitkiln_symbol) -> *mut jitkiln_symbol;
    pub fn jitkiln_symbol_release(symbol: *mut jitkiln_symbol);
    pub fn jitkiln_symbol_get_info(
        symbol: *const jitkiln_symbol,
        info: *mut jitkiln_symbol_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_symbol_get_address(
        symbol: *mut jitkiln_symbol,
        stream: *mut c_void,
        address: *mut u64,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_symbol_write(
        symbol: *mut jitkiln_symbol,
        offset: usize,
        data: *const c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_symbol_read(
        symbol: *const jitkiln_symbol,
        offset: usize,
        data: *mut c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_symbol_write_async(
        symbol: *mut jitkiln_symbol,
        offset: usize,
        data: *const c_void,
        size: usize,
        stream: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_symbol_read_async(
        symbol: *const jitkiln_symbol,
        offset: usize,
        data: *mut c_void,
        size: usize,
        stream: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_symbol_write_everywhere(
        symbol: *mut jitkiln_symbol,
        offset: usize,
        data: *const c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_retain(kernel: *mut jitkiln_kernel) -> *mut jitkiln_kernel;
    pub fn jitkiln_kernel_release(kernel: *mut jitkiln_kernel);
    pub fn jitkiln_kernel_clone(
        kernel: *const jitkiln_kernel,
        clone: *mut *mut jitkiln_kernel,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_get_module(
        kernel: *const jitkiln_kernel,
        module: *mut *mut jitkiln_module,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_get_info(
        kernel: *const jitkiln_kernel,
        info: *mut jitkiln_kernel_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_get_param_info(
        kernel: *const jitkiln_kernel,
        index: usize,
        info: *mut jitkiln_param_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_get_handles(
        kernel: *mut jitkiln_kernel,
        stream: *mut c_void,
        cukernel: *mut *mut c_void,
        cufunction: *mut *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_attribute_get_name(attribute: jitkiln_attribute) -> *const c_char;
    pub fn jitkiln_kernel_get_attribute(
        kernel: *const jitkiln_kernel,
        device: i32,
        attribute: jitkiln_attribute,
        value: *mut i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_get_attributes(
        kernel: *const jitkiln_kernel,
        device: i32,
        values: *mut i32,
        available: *mut i32,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_set_attribute(
        kernel: *mut jitkiln_kernel,
        device: i32,
        attribute: jitkiln_attribute,
        value: i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_set_cache_preference(
        kernel: *mut jitkiln_kernel,
        device: i32,
        preference: jitkiln_cache_preference,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_launch(
        kernel: *mut jitkiln_kernel,
        config: *const jitkiln_launch_config,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_get_max_shared_bytes(
        kernel: *mut jitkiln_kernel,
        device: i32,
        block_size: u32,
        blocks: u32,
        shared_bytes: *mut u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_get_active_blocks(
        kernel: *mut jitkiln_kernel,
        device: i32,
        block_size: u32,
        shared_bytes: u32,
        blocks: *mut u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_get_best_block_size(
        kernel: *mut jitkiln_kernel,
        device: i32,
        shared_bytes: u32,
        callback: jitkiln_shared_bytes_callback,
        user_data: *mut c_void,
        block_size: *mut u32,
        grid_size: *mut u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_get_active_clusters(
        kernel: *mut jitkiln_kernel,
        config: *const jitkiln_launch_config,
        clusters: *mut u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_set_specs(
        kernel: *mut jitkiln_kernel,
        names: *const *const c_char,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_get_spec(
        kernel: *const jitkiln_kernel,
        name: *const c_char,
        value: *mut c_void,
        r#type: jitkiln_type,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_module_set_specs(
        module: *mut jitkiln_module,
        names: *const *const c_char,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_set_specs(
        family: *mut jitkiln_family,
        names: *const *const c_char,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_module_get_spec_modes(
        module: *const jitkiln_module,
        modes: *mut u32,
        reason: *mut *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_set_spec_mode(
        kernel: *mut jitkiln_kernel,
        mode: jitkiln_spec_mode,
        names: *const *const c_char,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_set_fold_threshold(
        kernel: *mut jitkiln_kernel,
        launches: u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_fold(
        kernel: *mut jitkiln_kernel,
        stream: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_is_folded(
        kernel: *const jitkiln_kernel,
        stream: *mut c_void,
        folded: *mut i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_create(
        program: *const jitkiln_program,
        family: *mut *mut jitkiln_family,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_retain(family: *mut jitkiln_family) -> *mut jitkiln_family;
    pub fn jitkiln_family_release(family: *mut jitkiln_family);
    pub fn jitkiln_family_set_separate_variables(
        family: *mut jitkiln_family,
        separate: i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_get_module(
        family: *mut jitkiln_family,
        name: *const c_char,
        module: *mut *mut jitkiln_module,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_get_kernel(
        family: *mut jitkiln_family,
        name: *const c_char,
        kernel: *mut *mut jitkiln_kernel,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_expect(
        family: *mut jitkiln_family,
        names: *const *const c_char,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_get_binary(
        family: *mut jitkiln_family,
        binary: *mut *mut jitkiln_binary,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_start(
        family: *mut jitkiln_family,
        name: *const c_char,
        job: *mut *mut jitkiln_job,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_launch(
        family: *mut jitkiln_family,
        name: *const c_char,
        config: *const jitkiln_launch_config,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_get_constant_size(
        family: *mut jitkiln_family,
        name: *const c_char,
        size: *mut usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_write_constant(
        family: *mut jitkiln_family,
        name: *const c_char,
        offset: usize,
        data: *const c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_record_define(
        name: *const c_char,
        size: usize,
        fields: *const jitkiln_field,
        count: usize,
        flags: u32,
        record: *mut jitkiln_type,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_pack_argument(
        kernel: *const jitkiln_kernel,
        index: usize,
        path: *const c_char,
        value: *const jitkiln_value,
        data: *mut c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_symbol_pack(
        symbol: *const jitkiln_symbol,
        offset: usize,
        value: *const jitkiln_value,
        room: *mut c_void,
        room_size: usize,
        data: *mut *const c_void,
        size: *mut usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_symbol_write_value(
        symbol: *mut jitkiln_symbol,
        path: *const c_char,
        value: *const jitkiln_value,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_family_write_constant_value(
        family: *mut jitkiln_family,
        name: *const c_char,
        offset: usize,
        value: *const jitkiln_value,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_value_convert(
        value: *const jitkiln_value,
        scalar: jitkiln_scalar,
        data: *mut c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tensor_map_encode(
        array: *const jitkiln_value,
        config: *const jitkiln_tensor_map_config,
        map: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_create(
        batch: *mut *mut jitkiln_batch,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_retain(batch: *mut jitkiln_batch) -> *mut jitkiln_batch;
    pub fn jitkiln_batch_release(batch: *mut jitkiln_batch);
    pub fn jitkiln_batch_add(
        batch: *mut jitkiln_batch,
        kernel: *mut jitkiln_kernel,
        config: *const jitkiln_launch_config,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_add_from_family(
        batch: *mut jitkiln_batch,
        family: *mut jitkiln_family,
        name: *const c_char,
        config: *const jitkiln_launch_config,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_add_copy(
        batch: *mut jitkiln_batch,
        to: u64,
        from: u64,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_add_fill(
        batch: *mut jitkiln_batch,
        address: u64,
        value: *const c_void,
        value_size: usize,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_add_write(
        batch: *mut jitkiln_batch,
        address: u64,
        data: *const c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_add_read(
        batch: *mut jitkiln_batch,
        address: u64,
        data: *mut c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_add_symbol_write(
        batch: *mut jitkiln_batch,
        symbol: *mut jitkiln_symbol,
        offset: usize,
        data: *const c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_require_stamp(
        batch: *mut jitkiln_batch,
        stamp: u64,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_set_independent(
        batch: *mut jitkiln_batch,
        independent: i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_get_size(
        batch: *const jitkiln_batch,
        size: *mut usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_clear(
        batch: *mut jitkiln_batch,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_batch_submit(
        batch: *mut jitkiln_batch,
        stream: *mut c_void,
        stream_stamp: u64,
        times: u64,
        flags: u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_search_create(
        values: *const f64,
        configuration_count: usize,
        parameter_count: usize,
        is_label: *const i32,
        seed: u64,
        search: *mut *mut jitkiln_search,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_search_retain(search: *mut jitkiln_search) -> *mut jitkiln_search;
    pub fn jitkiln_search_release(search: *mut jitkiln_search);
    pub fn jitkiln_search_ask(
        search: *mut jitkiln_search,
        count: usize,
        indexes: *mut usize,
        given: *mut usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_search_tell(
        search: *mut jitkiln_search,
        index: usize,
        seconds: f64,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_search_get_best(
        search: *const jitkiln_search,
        best: *mut usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_kernel_time(
        kernel: *mut jitkiln_kernel,
        config: *const jitkiln_launch_config,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        timing_config: *const jitkiln_timing_config,
        timing: *mut jitkiln_timing,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_create(
        program: *const jitkiln_program,
        kernel: *const c_char,
        config: *const jitkiln_tuner_config,
        tuner: *mut *mut jitkiln_tuner,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_retain(tuner: *mut jitkiln_tuner) -> *mut jitkiln_tuner;
    pub fn jitkiln_tuner_release(tuner: *mut jitkiln_tuner);
    pub fn jitkiln_tuner_get_kernel(
        tuner: *mut jitkiln_tuner,
        kernel: *mut *mut jitkiln_kernel,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_get_identity(
        tuner: *mut jitkiln_tuner,
        identity: *mut *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_launch(
        tuner: *mut jitkiln_tuner,
        config: *const jitkiln_launch_config,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_try_launch(
        tuner: *mut jitkiln_tuner,
        config: *const jitkiln_launch_config,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        launched: *mut i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_tune(
        tuner: *mut jitkiln_tuner,
        config: *const jitkiln_launch_config,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        tuning_config: *const jitkiln_tuning_config,
        report: *mut *mut jitkiln_report,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_choose(
        tuner: *mut jitkiln_tuner,
        config: *const jitkiln_launch_config,
        values: *const *const c_void,
        types: *const jitkiln_type,
        count: usize,
        kernel: *mut *mut jitkiln_kernel,
        chosen: *mut jitkiln_launch_config,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_get_report(
        tuner: *mut jitkiln_tuner,
        report: *mut *mut jitkiln_report,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_export_results(
        tuner: *mut jitkiln_tuner,
        path: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_import_results(
        tuner: *mut jitkiln_tuner,
        path: *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_make_binary(
        tuner: *mut jitkiln_tuner,
        binary: *mut *mut jitkiln_binary,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_tuner_open(
        binary: *const jitkiln_binary,
        tuner: *mut *mut jitkiln_tuner,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_report_retain(report: *mut jitkiln_report) -> *mut jitkiln_report;
    pub fn jitkiln_report_release(report: *mut jitkiln_report);
    pub fn jitkiln_report_get_info(
        report: *const jitkiln_report,
        info: *mut jitkiln_report_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_report_get_candidate_info(
        report: *const jitkiln_report,
        index: usize,
        info: *mut jitkiln_candidate_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_report_get_text(
        report: *const jitkiln_report,
        format: jitkiln_report_format,
        text: *mut *const c_char,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_get_driver_version(
        version: *mut u32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_device_get_count(
        count: *mut i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_device_get_info(
        device: i32,
        info: *mut jitkiln_device_info,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_device_set_current(
        device: i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_device_synchronize(
        device: i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_memory_allocate(
        device: i32,
        size: usize,
        address: *mut u64,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_memory_free(address: u64, error: *mut *mut jitkiln_error) -> jitkiln_status;
    pub fn jitkiln_memory_write(
        address: u64,
        data: *const c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_memory_read(
        address: u64,
        data: *mut c_void,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_memory_copy(
        to: u64,
        from: u64,
        size: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_memory_write_async(
        address: u64,
        data: *const c_void,
        size: usize,
        stream: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_memory_read_async(
        address: u64,
        data: *mut c_void,
        size: usize,
        stream: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_memory_copy_async(
        to: u64,
        from: u64,
        size: usize,
        stream: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_memory_fill(
        address: u64,
        value: *const c_void,
        value_size: usize,
        count: usize,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_memory_fill_async(
        address: u64,
        value: *const c_void,
        value_size: usize,
        count: usize,
        stream: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_pinned_allocate(
        size: usize,
        data: *mut *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_pinned_free(data: *mut c_void, error: *mut *mut jitkiln_error) -> jitkiln_status;
    pub fn jitkiln_stream_create(
        device: i32,
        flags: u32,
        stream: *mut *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_stream_destroy(
        stream: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_stream_synchronize(
        stream: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_stream_wait(
        stream: *mut c_void,
        other: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_stream_get_device(
        stream: *mut c_void,
        device: *mut i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_event_create(
        device: i32,
        flags: u32,
        event: *mut *mut jitkiln_event,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_event_retain(event: *mut jitkiln_event) -> *mut jitkiln_event;
    pub fn jitkiln_event_release(event: *mut jitkiln_event);
    pub fn jitkiln_event_record(
        event: *mut jitkiln_event,
        stream: *mut c_void,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_stream_wait_event(
        stream: *mut c_void,
        event: *const jitkiln_event,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_event_synchronize(
        event: *const jitkiln_event,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_event_is_done(
        event: *const jitkiln_event,
        done: *mut i32,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_event_get_seconds_since(
        event: *const jitkiln_event,
        start: *const jitkiln_event,
        seconds: *mut f64,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_memory_get_stamp(
        address: u64,
        stamp: *mut u64,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_stream_get_stamp(
        stream: *mut c_void,
        stamp: *mut u64,
        error: *mut *mut jitkiln_error,
    ) -> jitkiln_status;
    pub fn jitkiln_stamp_check(stamp: u64, error: *mut *mut jitkiln_error) -> jitkiln_status;
}
