# Written from jitkiln.h by bindings/shared/declare.py. Do not edit.

abstract type jitkiln_error end
abstract type jitkiln_compiler end
abstract type jitkiln_program end
abstract type jitkiln_job end
abstract type jitkiln_binary end
abstract type jitkiln_module end
abstract type jitkiln_kernel end
abstract type jitkiln_symbol end
abstract type jitkiln_family end
abstract type jitkiln_batch end
abstract type jitkiln_event end
abstract type jitkiln_layout end
abstract type jitkiln_search end
abstract type jitkiln_tuner end
abstract type jitkiln_report end

const jitkiln_status = Int32
const jitkiln_severity = Int32
const jitkiln_kind = Int32
const jitkiln_scalar = Int32
const jitkiln_type = UInt32
const jitkiln_cache_mode = Int32
const jitkiln_output = Int32
const jitkiln_front_end = Int32
const jitkiln_cache_outcome = Int32
const jitkiln_format = Int32
const jitkiln_space = Int32
const jitkiln_form = Int32
const jitkiln_order = Int32
const jitkiln_attribute = Int32
const jitkiln_cache_preference = Int32
const jitkiln_spec_mode = Int32
const jitkiln_value_kind = Int32
const jitkiln_report_origin = Int32
const jitkiln_candidate_status = Int32
const jitkiln_report_format = Int32
const jitkiln_log_callback = Ptr{Cvoid}
const jitkiln_shared_bytes_callback = Ptr{Cvoid}
const jitkiln_tuning_callback = Ptr{Cvoid}

const JITKILN_VERSION_MAJOR = UInt32(1)
const JITKILN_VERSION_MINOR = UInt32(1)
const JITKILN_VERSION_PATCH = UInt32(0)
const JITKILN_OK = jitkiln_status(0)
const JITKILN_ERROR_INVALID_ARGUMENT = jitkiln_status(1)
const JITKILN_ERROR_NOT_FOUND = jitkiln_status(2)
const JITKILN_ERROR_IO = jitkiln_status(3)
const JITKILN_ERROR_NO_TOOLKIT = jitkiln_status(4)
const JITKILN_ERROR_NO_DEVICE = jitkiln_status(5)
const JITKILN_ERROR_COMPILE = jitkiln_status(6)
const JITKILN_ERROR_LINK = jitkiln_status(7)
const JITKILN_ERROR_BAD_IMAGE = jitkiln_status(8)
const JITKILN_ERROR_CANCELLED = jitkiln_status(9)
const JITKILN_ERROR_TIMEOUT = jitkiln_status(10)
const JITKILN_ERROR_CRASHED = jitkiln_status(11)
const JITKILN_ERROR_OUT_OF_MEMORY = jitkiln_status(12)
const JITKILN_ERROR_LIMIT = jitkiln_status(13)
const JITKILN_ERROR_UNSUPPORTED = jitkiln_status(14)
const JITKILN_ERROR_CUDA = jitkiln_status(15)
const JITKILN_ERROR_CONFLICT = jitkiln_status(16)
const JITKILN_ERROR_INTERNAL = jitkiln_status(17)
const JITKILN_SEVERITY_ERROR = jitkiln_severity(1)
const JITKILN_SEVERITY_WARNING = jitkiln_severity(2)
const JITKILN_SEVERITY_NOTE = jitkiln_severity(3)
const JITKILN_SEVERITY_DEBUG = jitkiln_severity(4)
const JITKILN_KIND_UNKNOWN = jitkiln_kind(0)
const JITKILN_KIND_POINTER = jitkiln_kind(1)
const JITKILN_KIND_INTEGER = jitkiln_kind(2)
const JITKILN_KIND_FLOAT = jitkiln_kind(3)
const JITKILN_KIND_STRUCT = jitkiln_kind(4)
const JITKILN_SCALAR_NONE = jitkiln_scalar(0)
const JITKILN_SCALAR_BOOL = jitkiln_scalar(1)
const JITKILN_SCALAR_INT8 = jitkiln_scalar(2)
const JITKILN_SCALAR_UINT8 = jitkiln_scalar(3)
const JITKILN_SCALAR_INT16 = jitkiln_scalar(4)
const JITKILN_SCALAR_UINT16 = jitkiln_scalar(5)
const JITKILN_SCALAR_INT32 = jitkiln_scalar(6)
const JITKILN_SCALAR_UINT32 = jitkiln_scalar(7)
const JITKILN_SCALAR_INT64 = jitkiln_scalar(8)
const JITKILN_SCALAR_UINT64 = jitkiln_scalar(9)
const JITKILN_SCALAR_INT128 = jitkiln_scalar(10)
const JITKILN_SCALAR_UINT128 = jitkiln_scalar(11)
const JITKILN_SCALAR_FLOAT16 = jitkiln_scalar(12)
const JITKILN_SCALAR_BFLOAT16 = jitkiln_scalar(13)
const JITKILN_SCALAR_FLOAT32 = jitkiln_scalar(14)
const JITKILN_SCALAR_FLOAT64 = jitkiln_scalar(15)
const JITKILN_SCALAR_COMPLEX64 = jitkiln_scalar(16)
const JITKILN_SCALAR_COMPLEX128 = jitkiln_scalar(17)
const JITKILN_SCALAR_FLOAT8_E4M3 = jitkiln_scalar(18)
const JITKILN_SCALAR_FLOAT8_E5M2 = jitkiln_scalar(19)
const JITKILN_SCALAR_FLOAT8_E8M0 = jitkiln_scalar(20)
const JITKILN_TYPE_POINTER = jitkiln_type(0x801)
const JITKILN_TYPE_INT8 = jitkiln_type(0x102)
const JITKILN_TYPE_INT16 = jitkiln_type(0x202)
const JITKILN_TYPE_INT32 = jitkiln_type(0x402)
const JITKILN_TYPE_INT64 = jitkiln_type(0x802)
const JITKILN_TYPE_FLOAT16 = jitkiln_type(0x263)
const JITKILN_TYPE_BFLOAT16 = jitkiln_type(0x26b)
const JITKILN_TYPE_FLOAT32 = jitkiln_type(0x403)
const JITKILN_TYPE_FLOAT64 = jitkiln_type(0x803)
const JITKILN_CACHE_DEFAULT = jitkiln_cache_mode(0)
const JITKILN_CACHE_ON = jitkiln_cache_mode(1)
const JITKILN_CACHE_READ_ONLY = jitkiln_cache_mode(2)
const JITKILN_CACHE_OFF = jitkiln_cache_mode(3)
const JITKILN_OUTPUT_LOADABLE = jitkiln_output(0)
const JITKILN_OUTPUT_RELOCATABLE = jitkiln_output(1)
const JITKILN_OUTPUT_PTX = jitkiln_output(2)
const JITKILN_OUTPUT_LTO_IR = jitkiln_output(3)
const JITKILN_FRONT_END_AUTO = jitkiln_front_end(0)
const JITKILN_FRONT_END_NVRTC = jitkiln_front_end(1)
const JITKILN_FRONT_END_NVCC = jitkiln_front_end(2)
const JITKILN_CACHE_OUTCOME_OFF = jitkiln_cache_outcome(0)
const JITKILN_CACHE_OUTCOME_HIT = jitkiln_cache_outcome(1)
const JITKILN_CACHE_OUTCOME_MISS = jitkiln_cache_outcome(2)
const JITKILN_CACHE_OUTCOME_PREBUILT = jitkiln_cache_outcome(3)
const JITKILN_FORMAT_CUBIN = jitkiln_format(1)
const JITKILN_FORMAT_PTX = jitkiln_format(2)
const JITKILN_FORMAT_LTO_IR = jitkiln_format(3)
const JITKILN_FORMAT_FATBIN = jitkiln_format(4)
const JITKILN_FORMAT_OBJECT = jitkiln_format(5)
const JITKILN_FORMAT_ARCHIVE = jitkiln_format(6)
const JITKILN_SPACE_CONSTANT = jitkiln_space(1)
const JITKILN_SPACE_GLOBAL = jitkiln_space(2)
const JITKILN_SPACE_MANAGED = jitkiln_space(3)
const JITKILN_LIMITED_BY_WARPS = UInt32(1)
const JITKILN_LIMITED_BY_REGISTERS = UInt32(2)
const JITKILN_LIMITED_BY_SHARED = UInt32(4)
const JITKILN_LIMITED_BY_BLOCKS = UInt32(8)
const JITKILN_LIMITED_BY_BARRIERS = UInt32(16)
const JITKILN_FORM_UNKNOWN = jitkiln_form(0)
const JITKILN_FORM_NUMBER = jitkiln_form(1)
const JITKILN_FORM_ENUM = jitkiln_form(2)
const JITKILN_FORM_POINTER = jitkiln_form(3)
const JITKILN_FORM_ARRAY = jitkiln_form(4)
const JITKILN_FORM_VECTOR = jitkiln_form(5)
const JITKILN_FORM_STRUCT = jitkiln_form(6)
const JITKILN_FORM_UNION = jitkiln_form(7)
const JITKILN_FORM_SPAN = jitkiln_form(8)
const JITKILN_FORM_MDSPAN = jitkiln_form(9)
const JITKILN_ORDER_NONE = jitkiln_order(0)
const JITKILN_ORDER_ROW_MAJOR = jitkiln_order(1)
const JITKILN_ORDER_COLUMN_MAJOR = jitkiln_order(2)
const JITKILN_ORDER_STRIDED = jitkiln_order(3)
const JITKILN_CURRENT_DEVICE = Int32(-1)
const JITKILN_ATTRIBUTE_MAX_THREADS_PER_BLOCK = jitkiln_attribute(0)
const JITKILN_ATTRIBUTE_SHARED_SIZE_BYTES = jitkiln_attribute(1)
const JITKILN_ATTRIBUTE_CONST_SIZE_BYTES = jitkiln_attribute(2)
const JITKILN_ATTRIBUTE_LOCAL_SIZE_BYTES = jitkiln_attribute(3)
const JITKILN_ATTRIBUTE_NUM_REGS = jitkiln_attribute(4)
const JITKILN_ATTRIBUTE_PTX_VERSION = jitkiln_attribute(5)
const JITKILN_ATTRIBUTE_BINARY_VERSION = jitkiln_attribute(6)
const JITKILN_ATTRIBUTE_CACHE_MODE_CA = jitkiln_attribute(7)
const JITKILN_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = jitkiln_attribute(8)
const JITKILN_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = jitkiln_attribute(9)
const JITKILN_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET = jitkiln_attribute(10)
const JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH = jitkiln_attribute(11)
const JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT = jitkiln_attribute(12)
const JITKILN_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH = jitkiln_attribute(13)
const JITKILN_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED = jitkiln_attribute(14)
const JITKILN_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE = jitkiln_attribute(15)
const JITKILN_PREFER_NONE = jitkiln_cache_preference(0)
const JITKILN_PREFER_SHARED = jitkiln_cache_preference(1)
const JITKILN_PREFER_L1 = jitkiln_cache_preference(2)
const JITKILN_PREFER_EQUAL = jitkiln_cache_preference(3)
const JITKILN_LAUNCH_COOPERATIVE = UInt32(1)
const JITKILN_LAUNCH_DEPENDENT = UInt32(2)
const JITKILN_LAUNCH_OVER_ELEMENTS = UInt32(4)
const JITKILN_LAUNCH_ALL_SHARED = UInt32(8)
const JITKILN_LAUNCH_PROGRAM_SHARED = UInt32(16)
const JITKILN_LAUNCH_OVER_2D = UInt32(32)
const JITKILN_LAUNCH_OVER_3D = UInt32(64)
const JITKILN_SPEC_MODE_SYMBOL = jitkiln_spec_mode(0)
const JITKILN_SPEC_MODE_FOLDED = jitkiln_spec_mode(1)
const JITKILN_SPEC_MODE_ADAPTIVE = jitkiln_spec_mode(2)
const JITKILN_TYPE_VALUE = UInt32(7)
const JITKILN_RECORD_PARTIAL = UInt32(1)
const JITKILN_VALUE_NULL = jitkiln_value_kind(0)
const JITKILN_VALUE_BOOL = jitkiln_value_kind(1)
const JITKILN_VALUE_INTEGER = jitkiln_value_kind(2)
const JITKILN_VALUE_REAL = jitkiln_value_kind(3)
const JITKILN_VALUE_COMPLEX = jitkiln_value_kind(4)
const JITKILN_VALUE_NAME = jitkiln_value_kind(5)
const JITKILN_VALUE_SEQUENCE = jitkiln_value_kind(6)
const JITKILN_VALUE_MAPPING = jitkiln_value_kind(7)
const JITKILN_VALUE_DATA = jitkiln_value_kind(8)
const JITKILN_VALUE_ARRAY = jitkiln_value_kind(9)
const JITKILN_VALUE_CONVERT = UInt32(1)
const JITKILN_VALUE_READ_ONLY = UInt32(2)
const JITKILN_TENSOR_MAP_BYTES = UInt32(128)
const JITKILN_TENSOR_MAP_FILL_NAN = UInt32(1)
const JITKILN_SUBMIT_KEEP = UInt32(1)
const JITKILN_TIME_WARM_L2 = UInt32(1)
const JITKILN_TUNE_OFF = UInt32(1)
const JITKILN_TUNE_IN_PLACE = UInt32(2)
const JITKILN_TUNE_WARM_L2 = UInt32(4)
const JITKILN_TUNE_NO_CHECK = UInt32(8)
const JITKILN_TUNE_OWN_TOLERANCE = UInt32(16)
const JITKILN_TUNE_SHOW_PROGRESS = UInt32(32)
const JITKILN_TUNING_AGAIN = UInt32(1)
const JITKILN_TUNING_ONLY_KNOWN = UInt32(2)
const JITKILN_TUNING_HAS_REFERENCE = UInt32(4)
const JITKILN_REPORT_TUNED = jitkiln_report_origin(1)
const JITKILN_REPORT_STORED = jitkiln_report_origin(2)
const JITKILN_REPORT_NEAREST = jitkiln_report_origin(3)
const JITKILN_REPORT_DEFAULT = jitkiln_report_origin(4)
const JITKILN_CANDIDATE_OK = jitkiln_candidate_status(0)
const JITKILN_CANDIDATE_NOT_BUILT = jitkiln_candidate_status(1)
const JITKILN_CANDIDATE_CANNOT_LAUNCH = jitkiln_candidate_status(2)
const JITKILN_CANDIDATE_FAULTED = jitkiln_candidate_status(3)
const JITKILN_CANDIDATE_TOO_SLOW = jitkiln_candidate_status(4)
const JITKILN_CANDIDATE_DIFFERS = jitkiln_candidate_status(5)
const JITKILN_CANDIDATE_NOT_TIMED = jitkiln_candidate_status(6)
const JITKILN_REPORT_TABLE = jitkiln_report_format(0)
const JITKILN_REPORT_JSON = jitkiln_report_format(1)
const JITKILN_REPORT_CSV = jitkiln_report_format(2)
const JITKILN_MAX_FILL_VALUE_BYTES = UInt32(256)
const JITKILN_STREAM_NON_BLOCKING = UInt32(1)
const JITKILN_EVENT_NO_TIMING = UInt32(1)

struct jitkiln_diagnostic
    struct_size::Csize_t
    file::Cstring
    text::Cstring
    line::UInt32
    severity::jitkiln_severity
end

struct jitkiln_toolkit_info
    struct_size::Csize_t
    root::Cstring
    found_by::Cstring
    nvrtc_path::Cstring
    nvjitlink_path::Cstring
    include_paths::Ptr{Cstring}
    include_path_count::Csize_t
    architectures::Ptr{UInt32}
    architecture_count::Csize_t
    nvrtc_version::UInt32
    nvjitlink_version::UInt32
end

struct jitkiln_counters
    struct_size::Csize_t
    memory_hits::UInt64
    disk_hits::UInt64
    misses::UInt64
    compiles::UInt64
    links::UInt64
    workers_started::UInt64
end

struct jitkiln_cache_info
    struct_size::Csize_t
    directory::Cstring
    disk_entries::UInt64
    disk_bytes::UInt64
    disk_limit::UInt64
    memory_entries::UInt64
    memory_bytes::UInt64
    memory_limit::UInt64
    mode::jitkiln_cache_mode
end

struct jitkiln_binary_info
    struct_size::Csize_t
    target_count::Csize_t
    output::jitkiln_output
    cache::jitkiln_cache_outcome
end

struct jitkiln_target_info
    struct_size::Csize_t
    architecture::Cstring
    log::Cstring
    image_count::Csize_t
    diagnostic_count::Csize_t
    kernel_count::Csize_t
    symbol_count::Csize_t
    spec_count::Csize_t
    max_shared_bytes::UInt32
    reserved::UInt32
    front_end_reason::Cstring
    front_end::jitkiln_front_end
end

struct jitkiln_image_info
    struct_size::Csize_t
    name::Cstring
    data::Ptr{Cvoid}
    size::Csize_t
    format::jitkiln_format
end

struct jitkiln_kernel_info
    struct_size::Csize_t
    name::Cstring
    lowered_name::Cstring
    param_count::Csize_t
    has_resources::Int32
    registers::UInt32
    static_shared_bytes::UInt32
    local_bytes::UInt32
    stack_bytes::UInt32
    max_threads::UInt32
    cluster::NTuple{3,UInt32}
end

struct jitkiln_param_info
    struct_size::Csize_t
    type_name::Cstring
    offset::UInt32
    size::UInt32
    kind::jitkiln_kind
    scalar::jitkiln_scalar
    element::jitkiln_scalar
    element_is_const::Int32
end

struct jitkiln_symbol_info
    struct_size::Csize_t
    name::Cstring
    lowered_name::Cstring
    size::Csize_t
    space::jitkiln_space
    reserved::UInt32
    is_const::Int32
end

struct jitkiln_spec_info
    struct_size::Csize_t
    name::Cstring
    type_name::Cstring
    default_value::Ptr{Cvoid}
    size::UInt32
    kind::jitkiln_kind
    scalar::jitkiln_scalar
    element::jitkiln_scalar
    folded::Int32
end

struct jitkiln_occupancy
    struct_size::Csize_t
    block_size::UInt32
    active_blocks::UInt32
    active_warps::UInt32
    max_warps::UInt32
    limited_by::UInt32
end

struct jitkiln_layout_info
    struct_size::Csize_t
    name::Cstring
    element::Ptr{jitkiln_layout}
    size::Csize_t
    element_count::Csize_t
    member_count::Csize_t
    enumerator_count::Csize_t
    dimension_count::Csize_t
    data_offset::Csize_t
    form::jitkiln_form
    alignment::UInt32
    scalar::jitkiln_scalar
    element_is_const::Int32
    has_members::Int32
    index_scalar::jitkiln_scalar
    order::jitkiln_order
end

struct jitkiln_member_info
    struct_size::Csize_t
    name::Cstring
    layout::Ptr{jitkiln_layout}
    offset::Csize_t
    is_base::Int32
    bit_count::UInt32
    first_bit::UInt32
end

struct jitkiln_enumerator_info
    struct_size::Csize_t
    name::Cstring
    value::Int64
end

struct jitkiln_dimension_info
    struct_size::Csize_t
    fixed_extent::UInt64
    extent_offset::Csize_t
    stride_offset::Csize_t
    is_fixed::Int32
end

struct jitkiln_launch_config
    struct_size::Csize_t
    grid::NTuple{3,UInt32}
    block::NTuple{3,UInt32}
    cluster::NTuple{3,UInt32}
    shared_bytes::UInt32
    flags::UInt32
    priority::Int32
    stream::Ptr{Cvoid}
    elements::UInt64
    attributes::Ptr{Cvoid}
    attribute_count::Csize_t
    spec_names::Ptr{Cstring}
    spec_values::Ptr{Ptr{Cvoid}}
    spec_types::Ptr{jitkiln_type}
    spec_count::Csize_t
    stream_stamp::UInt64
    argument_stamps::Ptr{UInt64}
end

struct jitkiln_field
    struct_size::Csize_t
    name::Cstring
    offset::Csize_t
    count::Csize_t
    element::jitkiln_type
end

struct jitkiln_value
    struct_size::Csize_t
    kind::jitkiln_value_kind
    flags::UInt32
    name::Cstring
    integer::Int64
    real::Float64
    imaginary::Float64
    data::Ptr{Cvoid}
    count::Csize_t
    element::jitkiln_type
    rank::UInt32
    address::UInt64
    shape::Ptr{Int64}
    strides::Ptr{Int64}
    may_write::Ptr{Int32}
end

struct jitkiln_tensor_map_config
    struct_size::Csize_t
    box::Ptr{UInt32}
    steps::Ptr{UInt32}
    swizzle_bytes::UInt32
    l2_promotion_bytes::UInt32
    flags::UInt32
    reserved::UInt32
end

struct jitkiln_array_info
    struct_size::Csize_t
    address::UInt64
    size::UInt64
    expected::UInt64
end

struct jitkiln_timing_config
    struct_size::Csize_t
    arrays::Ptr{jitkiln_array_info}
    array_count::Csize_t
    runs::UInt32
    flags::UInt32
end

struct jitkiln_timing
    struct_size::Csize_t
    seconds::Float64
    least_seconds::Float64
    most_seconds::Float64
    runs::UInt64
end

struct jitkiln_tuning_parameter
    struct_size::Csize_t
    name::Cstring
    values::Ptr{Cstring}
    value_count::Csize_t
end

struct jitkiln_tuner_config
    struct_size::Csize_t
    parameters::Ptr{jitkiln_tuning_parameter}
    parameter_count::Csize_t
    where::Cstring
    grid::Cstring
    elements::Cstring
    block::Cstring
    cluster::Cstring
    shared_bytes::Cstring
    problem::Cstring
    evaluations::UInt64
    seconds::Float64
    candidate_seconds::Float64
    relative_tolerance::Float64
    absolute_tolerance::Float64
    seed::UInt64
    flags::UInt32
    reserved::UInt32
end

struct jitkiln_tuning_config
    struct_size::Csize_t
    arrays::Ptr{jitkiln_array_info}
    array_count::Csize_t
    callback::jitkiln_tuning_callback
    user_data::Ptr{Cvoid}
    flags::UInt32
    reserved::UInt32
end

struct jitkiln_report_info
    struct_size::Csize_t
    kernel::Cstring
    device::Cstring
    problem::Cstring
    parameter_names::Ptr{Cstring}
    parameter_count::Csize_t
    candidate_count::Csize_t
    space_size::UInt64
    seconds::Float64
    origin::jitkiln_report_origin
end

struct jitkiln_candidate_info
    struct_size::Csize_t
    values::Ptr{Cstring}
    message::Cstring
    seconds::Float64
    timed_at::Float64
    registers::UInt32
    shared_bytes::UInt32
    local_bytes::UInt32
    status::jitkiln_candidate_status
    was_stored::Int32
end

struct jitkiln_device_info
    struct_size::Csize_t
    name::Cstring
    architecture::Cstring
    memory_bytes::UInt64
    ordinal::Int32
    multiprocessors::UInt32
    max_threads_per_block::UInt32
    max_threads_per_multiprocessor::UInt32
    max_shared_bytes_per_block::UInt32
    max_shared_bytes_per_multiprocessor::UInt32
end

@declare jitkiln_get_version()::Cstring
@declare jitkiln_status_get_name(status::jitkiln_status)::Cstring
@declare jitkiln_error_retain(error::Ptr{jitkiln_error})::Ptr{jitkiln_error}
@declare jitkiln_error_release(error::Ptr{jitkiln_error})::Cvoid
@declare jitkiln_error_get_status(error::Ptr{jitkiln_error})::jitkiln_status
@declare jitkiln_error_get_message(error::Ptr{jitkiln_error})::Cstring
@declare jitkiln_error_get_cuda_code(error::Ptr{jitkiln_error})::Int32
@declare jitkiln_error_get_log(error::Ptr{jitkiln_error})::Cstring
@declare jitkiln_error_get_diagnostic_count(error::Ptr{jitkiln_error})::Csize_t
@declare jitkiln_error_get_diagnostic(
    failure::Ptr{jitkiln_error},
    index::Csize_t,
    diagnostic::Ptr{jitkiln_diagnostic},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_create(
    compiler::Ptr{Ptr{jitkiln_compiler}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_retain(compiler::Ptr{jitkiln_compiler})::Ptr{jitkiln_compiler}
@declare jitkiln_compiler_release(compiler::Ptr{jitkiln_compiler})::Cvoid
@declare jitkiln_compiler_set_toolkit(
    compiler::Ptr{jitkiln_compiler},
    path::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_set_worker_count(
    compiler::Ptr{jitkiln_compiler},
    count::UInt32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_set_in_process(
    compiler::Ptr{jitkiln_compiler},
    enabled::Int32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_set_log_callback(
    compiler::Ptr{jitkiln_compiler},
    up_to::jitkiln_severity,
    callback::jitkiln_log_callback,
    user_data::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_get_toolkit_info(
    compiler::Ptr{jitkiln_compiler},
    info::Ptr{jitkiln_toolkit_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_set_cache_mode(
    compiler::Ptr{jitkiln_compiler},
    mode::jitkiln_cache_mode,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_set_cache_directory(
    compiler::Ptr{jitkiln_compiler},
    path::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_set_cache_limits(
    compiler::Ptr{jitkiln_compiler},
    memory_bytes::UInt64,
    disk_bytes::UInt64,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_get_counters(
    compiler::Ptr{jitkiln_compiler},
    counters::Ptr{jitkiln_counters},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_get_cache_info(
    compiler::Ptr{jitkiln_compiler},
    info::Ptr{jitkiln_cache_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_clear_cache(
    compiler::Ptr{jitkiln_compiler},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_compiler_trim_cache(
    compiler::Ptr{jitkiln_compiler},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_create(
    compiler::Ptr{jitkiln_compiler},
    program::Ptr{Ptr{jitkiln_program}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_clone(
    program::Ptr{jitkiln_program},
    clone::Ptr{Ptr{jitkiln_program}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_retain(program::Ptr{jitkiln_program})::Ptr{jitkiln_program}
@declare jitkiln_program_release(program::Ptr{jitkiln_program})::Cvoid
@declare jitkiln_program_add_source(
    program::Ptr{jitkiln_program},
    name::Cstring,
    text::Cstring,
    size::Csize_t,
    options::Ptr{Cstring},
    option_count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_source_file(
    program::Ptr{jitkiln_program},
    path::Cstring,
    options::Ptr{Cstring},
    option_count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_header(
    program::Ptr{jitkiln_program},
    name::Cstring,
    text::Cstring,
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_include_path(
    program::Ptr{jitkiln_program},
    path::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_option(
    program::Ptr{jitkiln_program},
    option::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_name(
    program::Ptr{jitkiln_program},
    expression::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_input(
    program::Ptr{jitkiln_program},
    name::Cstring,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_input_file(
    program::Ptr{jitkiln_program},
    path::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_input_binary(
    program::Ptr{jitkiln_program},
    binary::Ptr{jitkiln_binary},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_prebuilt(
    program::Ptr{jitkiln_program},
    binary::Ptr{jitkiln_binary},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_self_contained(
    program::Ptr{jitkiln_program},
    enabled::Int32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_library(
    program::Ptr{jitkiln_program},
    name::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_library_path(
    program::Ptr{jitkiln_program},
    path::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_link_option(
    program::Ptr{jitkiln_program},
    option::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_add_target(
    program::Ptr{jitkiln_program},
    architecture::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_output(
    program::Ptr{jitkiln_program},
    output::jitkiln_output,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_lto(
    program::Ptr{jitkiln_program},
    enabled::Int32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_exact_nvrtc(
    program::Ptr{jitkiln_program},
    enabled::Int32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_front_end(
    program::Ptr{jitkiln_program},
    front_end::jitkiln_front_end,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_time_limit(
    program::Ptr{jitkiln_program},
    seconds::Float64,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_memory_limit(
    program::Ptr{jitkiln_program},
    bytes::UInt64,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_shared_reserve(
    program::Ptr{jitkiln_program},
    bytes::UInt32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_shared_cap(
    program::Ptr{jitkiln_program},
    bytes::UInt32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_shared_needs(
    program::Ptr{jitkiln_program},
    least_bytes::UInt32,
    tuned_bytes::UInt32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_declare_spec(
    program::Ptr{jitkiln_program},
    name::Cstring,
    symbol::Cstring,
    offset::Csize_t,
    type::jitkiln_type,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_specs(
    program::Ptr{jitkiln_program},
    names::Ptr{Cstring},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_set_spec_text(
    program::Ptr{jitkiln_program},
    name::Cstring,
    text::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_fold_spec(
    program::Ptr{jitkiln_program},
    name::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_build(
    program::Ptr{jitkiln_program},
    binary::Ptr{Ptr{jitkiln_binary}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_program_start(
    program::Ptr{jitkiln_program},
    job::Ptr{Ptr{jitkiln_job}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_job_retain(job::Ptr{jitkiln_job})::Ptr{jitkiln_job}
@declare jitkiln_job_release(job::Ptr{jitkiln_job})::Cvoid
@declare jitkiln_job_wait(
    job::Ptr{jitkiln_job},
    seconds::Float64,
    ended::Ptr{Int32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_job_get_fd(
    job::Ptr{jitkiln_job},
    fd::Ptr{Int32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_job_cancel(job::Ptr{jitkiln_job}, error::Ptr{Ptr{jitkiln_error}})::jitkiln_status
@declare jitkiln_job_get_binary(
    job::Ptr{jitkiln_job},
    binary::Ptr{Ptr{jitkiln_binary}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_open(
    compiler::Ptr{jitkiln_compiler},
    data::Ptr{Cvoid},
    size::Csize_t,
    binary::Ptr{Ptr{jitkiln_binary}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_open_file(
    compiler::Ptr{jitkiln_compiler},
    path::Cstring,
    binary::Ptr{Ptr{jitkiln_binary}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_retain(binary::Ptr{jitkiln_binary})::Ptr{jitkiln_binary}
@declare jitkiln_binary_release(binary::Ptr{jitkiln_binary})::Cvoid
@declare jitkiln_binary_get_bundle(
    binary::Ptr{jitkiln_binary},
    data::Ptr{Ptr{Cvoid}},
    size::Ptr{Csize_t},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_save_bundle(
    binary::Ptr{jitkiln_binary},
    path::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_file(
    binary::Ptr{jitkiln_binary},
    index::Csize_t,
    path::Ptr{Cstring},
    is_system::Ptr{Int32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_member(
    binary::Ptr{jitkiln_binary},
    index::Csize_t,
    member::Ptr{Ptr{jitkiln_binary}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_info(
    binary::Ptr{jitkiln_binary},
    info::Ptr{jitkiln_binary_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_target_info(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    info::Ptr{jitkiln_target_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_image_info(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    index::Csize_t,
    info::Ptr{jitkiln_image_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_diagnostic(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    index::Csize_t,
    diagnostic::Ptr{jitkiln_diagnostic},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_kernel_info(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    index::Csize_t,
    info::Ptr{jitkiln_kernel_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_param_info(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    kernel::Csize_t,
    index::Csize_t,
    info::Ptr{jitkiln_param_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_symbol_info(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    index::Csize_t,
    info::Ptr{jitkiln_symbol_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_spec_info(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    index::Csize_t,
    info::Ptr{jitkiln_spec_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_find_kernel(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    name::Cstring,
    index::Ptr{Csize_t},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_find_symbol(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    name::Cstring,
    index::Ptr{Csize_t},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_occupancy(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    kernel::Csize_t,
    block_size::UInt32,
    shared_bytes::UInt32,
    occupancy::Ptr{jitkiln_occupancy},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_param_name(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    kernel::Csize_t,
    index::Csize_t,
    name::Ptr{Cstring},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_param_layout(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    kernel::Csize_t,
    index::Csize_t,
    layout::Ptr{Ptr{jitkiln_layout}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_symbol_layout(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    index::Csize_t,
    layout::Ptr{Ptr{jitkiln_layout}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_get_spec_layout(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    index::Csize_t,
    layout::Ptr{Ptr{jitkiln_layout}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_binary_find_layout(
    binary::Ptr{jitkiln_binary},
    target::Csize_t,
    name::Cstring,
    layout::Ptr{Ptr{jitkiln_layout}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_layout_get_info(
    layout::Ptr{jitkiln_layout},
    info::Ptr{jitkiln_layout_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_layout_get_member_info(
    layout::Ptr{jitkiln_layout},
    index::Csize_t,
    info::Ptr{jitkiln_member_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_layout_get_enumerator_info(
    layout::Ptr{jitkiln_layout},
    index::Csize_t,
    info::Ptr{jitkiln_enumerator_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_layout_get_dimension_info(
    layout::Ptr{jitkiln_layout},
    index::Csize_t,
    info::Ptr{jitkiln_dimension_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_module_load(
    binary::Ptr{jitkiln_binary},
    module_::Ptr{Ptr{jitkiln_module}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_module_retain(module_::Ptr{jitkiln_module})::Ptr{jitkiln_module}
@declare jitkiln_module_release(module_::Ptr{jitkiln_module})::Cvoid
@declare jitkiln_trim(error::Ptr{Ptr{jitkiln_error}})::jitkiln_status
@declare jitkiln_module_get_binary(
    module_::Ptr{jitkiln_module},
    binary::Ptr{Ptr{jitkiln_binary}},
    target::Ptr{Csize_t},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_module_get_kernel(
    module_::Ptr{jitkiln_module},
    name::Cstring,
    kernel::Ptr{Ptr{jitkiln_kernel}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_module_get_symbol(
    module_::Ptr{jitkiln_module},
    name::Cstring,
    symbol::Ptr{Ptr{jitkiln_symbol}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_module_get_culibrary(
    module_::Ptr{jitkiln_module},
    library::Ptr{Ptr{Cvoid}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_symbol_retain(symbol::Ptr{jitkiln_symbol})::Ptr{jitkiln_symbol}
@declare jitkiln_symbol_release(symbol::Ptr{jitkiln_symbol})::Cvoid
@declare jitkiln_symbol_get_info(
    symbol::Ptr{jitkiln_symbol},
    info::Ptr{jitkiln_symbol_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_symbol_get_address(
    symbol::Ptr{jitkiln_symbol},
    stream::Ptr{Cvoid},
    address::Ptr{UInt64},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_symbol_write(
    symbol::Ptr{jitkiln_symbol},
    offset::Csize_t,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_symbol_read(
    symbol::Ptr{jitkiln_symbol},
    offset::Csize_t,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_symbol_write_async(
    symbol::Ptr{jitkiln_symbol},
    offset::Csize_t,
    data::Ptr{Cvoid},
    size::Csize_t,
    stream::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_symbol_read_async(
    symbol::Ptr{jitkiln_symbol},
    offset::Csize_t,
    data::Ptr{Cvoid},
    size::Csize_t,
    stream::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_symbol_write_everywhere(
    symbol::Ptr{jitkiln_symbol},
    offset::Csize_t,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_retain(kernel::Ptr{jitkiln_kernel})::Ptr{jitkiln_kernel}
@declare jitkiln_kernel_release(kernel::Ptr{jitkiln_kernel})::Cvoid
@declare jitkiln_kernel_clone(
    kernel::Ptr{jitkiln_kernel},
    clone::Ptr{Ptr{jitkiln_kernel}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_get_module(
    kernel::Ptr{jitkiln_kernel},
    module_::Ptr{Ptr{jitkiln_module}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_get_info(
    kernel::Ptr{jitkiln_kernel},
    info::Ptr{jitkiln_kernel_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_get_param_info(
    kernel::Ptr{jitkiln_kernel},
    index::Csize_t,
    info::Ptr{jitkiln_param_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_get_handles(
    kernel::Ptr{jitkiln_kernel},
    stream::Ptr{Cvoid},
    cukernel::Ptr{Ptr{Cvoid}},
    cufunction::Ptr{Ptr{Cvoid}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_attribute_get_name(attribute::jitkiln_attribute)::Cstring
@declare jitkiln_kernel_get_attribute(
    kernel::Ptr{jitkiln_kernel},
    device::Int32,
    attribute::jitkiln_attribute,
    value::Ptr{Int32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_get_attributes(
    kernel::Ptr{jitkiln_kernel},
    device::Int32,
    values::Ptr{Int32},
    available::Ptr{Int32},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_set_attribute(
    kernel::Ptr{jitkiln_kernel},
    device::Int32,
    attribute::jitkiln_attribute,
    value::Int32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_set_cache_preference(
    kernel::Ptr{jitkiln_kernel},
    device::Int32,
    preference::jitkiln_cache_preference,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_launch(
    kernel::Ptr{jitkiln_kernel},
    config::Ptr{jitkiln_launch_config},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_get_max_shared_bytes(
    kernel::Ptr{jitkiln_kernel},
    device::Int32,
    block_size::UInt32,
    blocks::UInt32,
    shared_bytes::Ptr{UInt32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_get_active_blocks(
    kernel::Ptr{jitkiln_kernel},
    device::Int32,
    block_size::UInt32,
    shared_bytes::UInt32,
    blocks::Ptr{UInt32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_get_best_block_size(
    kernel::Ptr{jitkiln_kernel},
    device::Int32,
    shared_bytes::UInt32,
    callback::jitkiln_shared_bytes_callback,
    user_data::Ptr{Cvoid},
    block_size::Ptr{UInt32},
    grid_size::Ptr{UInt32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_get_active_clusters(
    kernel::Ptr{jitkiln_kernel},
    config::Ptr{jitkiln_launch_config},
    clusters::Ptr{UInt32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_set_specs(
    kernel::Ptr{jitkiln_kernel},
    names::Ptr{Cstring},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_get_spec(
    kernel::Ptr{jitkiln_kernel},
    name::Cstring,
    value::Ptr{Cvoid},
    type::jitkiln_type,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_module_set_specs(
    module_::Ptr{jitkiln_module},
    names::Ptr{Cstring},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_set_specs(
    family::Ptr{jitkiln_family},
    names::Ptr{Cstring},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_module_get_spec_modes(
    module_::Ptr{jitkiln_module},
    modes::Ptr{UInt32},
    reason::Ptr{Cstring},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_set_spec_mode(
    kernel::Ptr{jitkiln_kernel},
    mode::jitkiln_spec_mode,
    names::Ptr{Cstring},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_set_fold_threshold(
    kernel::Ptr{jitkiln_kernel},
    launches::UInt32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_fold(
    kernel::Ptr{jitkiln_kernel},
    stream::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_is_folded(
    kernel::Ptr{jitkiln_kernel},
    stream::Ptr{Cvoid},
    folded::Ptr{Int32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_create(
    program::Ptr{jitkiln_program},
    family::Ptr{Ptr{jitkiln_family}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_retain(family::Ptr{jitkiln_family})::Ptr{jitkiln_family}
@declare jitkiln_family_release(family::Ptr{jitkiln_family})::Cvoid
@declare jitkiln_family_set_separate_variables(
    family::Ptr{jitkiln_family},
    separate::Int32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_get_module(
    family::Ptr{jitkiln_family},
    name::Cstring,
    module_::Ptr{Ptr{jitkiln_module}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_get_kernel(
    family::Ptr{jitkiln_family},
    name::Cstring,
    kernel::Ptr{Ptr{jitkiln_kernel}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_expect(
    family::Ptr{jitkiln_family},
    names::Ptr{Cstring},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_get_binary(
    family::Ptr{jitkiln_family},
    binary::Ptr{Ptr{jitkiln_binary}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_start(
    family::Ptr{jitkiln_family},
    name::Cstring,
    job::Ptr{Ptr{jitkiln_job}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_launch(
    family::Ptr{jitkiln_family},
    name::Cstring,
    config::Ptr{jitkiln_launch_config},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_get_constant_size(
    family::Ptr{jitkiln_family},
    name::Cstring,
    size::Ptr{Csize_t},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_write_constant(
    family::Ptr{jitkiln_family},
    name::Cstring,
    offset::Csize_t,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_record_define(
    name::Cstring,
    size::Csize_t,
    fields::Ptr{jitkiln_field},
    count::Csize_t,
    flags::UInt32,
    record::Ptr{jitkiln_type},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_pack_argument(
    kernel::Ptr{jitkiln_kernel},
    index::Csize_t,
    path::Cstring,
    value::Ptr{jitkiln_value},
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_symbol_pack(
    symbol::Ptr{jitkiln_symbol},
    offset::Csize_t,
    value::Ptr{jitkiln_value},
    room::Ptr{Cvoid},
    room_size::Csize_t,
    data::Ptr{Ptr{Cvoid}},
    size::Ptr{Csize_t},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_symbol_write_value(
    symbol::Ptr{jitkiln_symbol},
    path::Cstring,
    value::Ptr{jitkiln_value},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_family_write_constant_value(
    family::Ptr{jitkiln_family},
    name::Cstring,
    offset::Csize_t,
    value::Ptr{jitkiln_value},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_value_convert(
    value::Ptr{jitkiln_value},
    scalar::jitkiln_scalar,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tensor_map_encode(
    array::Ptr{jitkiln_value},
    config::Ptr{jitkiln_tensor_map_config},
    map::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_create(
    batch::Ptr{Ptr{jitkiln_batch}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_retain(batch::Ptr{jitkiln_batch})::Ptr{jitkiln_batch}
@declare jitkiln_batch_release(batch::Ptr{jitkiln_batch})::Cvoid
@declare jitkiln_batch_add(
    batch::Ptr{jitkiln_batch},
    kernel::Ptr{jitkiln_kernel},
    config::Ptr{jitkiln_launch_config},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_add_from_family(
    batch::Ptr{jitkiln_batch},
    family::Ptr{jitkiln_family},
    name::Cstring,
    config::Ptr{jitkiln_launch_config},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_add_copy(
    batch::Ptr{jitkiln_batch},
    to::UInt64,
    from::UInt64,
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_add_fill(
    batch::Ptr{jitkiln_batch},
    address::UInt64,
    value::Ptr{Cvoid},
    value_size::Csize_t,
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_add_write(
    batch::Ptr{jitkiln_batch},
    address::UInt64,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_add_read(
    batch::Ptr{jitkiln_batch},
    address::UInt64,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_add_symbol_write(
    batch::Ptr{jitkiln_batch},
    symbol::Ptr{jitkiln_symbol},
    offset::Csize_t,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_require_stamp(
    batch::Ptr{jitkiln_batch},
    stamp::UInt64,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_set_independent(
    batch::Ptr{jitkiln_batch},
    independent::Int32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_get_size(
    batch::Ptr{jitkiln_batch},
    size::Ptr{Csize_t},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_clear(
    batch::Ptr{jitkiln_batch},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_batch_submit(
    batch::Ptr{jitkiln_batch},
    stream::Ptr{Cvoid},
    stream_stamp::UInt64,
    times::UInt64,
    flags::UInt32,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_search_create(
    values::Ptr{Float64},
    configuration_count::Csize_t,
    parameter_count::Csize_t,
    is_label::Ptr{Int32},
    seed::UInt64,
    search::Ptr{Ptr{jitkiln_search}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_search_retain(search::Ptr{jitkiln_search})::Ptr{jitkiln_search}
@declare jitkiln_search_release(search::Ptr{jitkiln_search})::Cvoid
@declare jitkiln_search_ask(
    search::Ptr{jitkiln_search},
    count::Csize_t,
    indexes::Ptr{Csize_t},
    given::Ptr{Csize_t},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_search_tell(
    search::Ptr{jitkiln_search},
    index::Csize_t,
    seconds::Float64,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_search_get_best(
    search::Ptr{jitkiln_search},
    best::Ptr{Csize_t},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_kernel_time(
    kernel::Ptr{jitkiln_kernel},
    config::Ptr{jitkiln_launch_config},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    timing_config::Ptr{jitkiln_timing_config},
    timing::Ptr{jitkiln_timing},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_create(
    program::Ptr{jitkiln_program},
    kernel::Cstring,
    config::Ptr{jitkiln_tuner_config},
    tuner::Ptr{Ptr{jitkiln_tuner}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_retain(tuner::Ptr{jitkiln_tuner})::Ptr{jitkiln_tuner}
@declare jitkiln_tuner_release(tuner::Ptr{jitkiln_tuner})::Cvoid
@declare jitkiln_tuner_get_kernel(
    tuner::Ptr{jitkiln_tuner},
    kernel::Ptr{Ptr{jitkiln_kernel}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_get_identity(
    tuner::Ptr{jitkiln_tuner},
    identity::Ptr{Cstring},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_launch(
    tuner::Ptr{jitkiln_tuner},
    config::Ptr{jitkiln_launch_config},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_try_launch(
    tuner::Ptr{jitkiln_tuner},
    config::Ptr{jitkiln_launch_config},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    launched::Ptr{Int32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_tune(
    tuner::Ptr{jitkiln_tuner},
    config::Ptr{jitkiln_launch_config},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    tuning_config::Ptr{jitkiln_tuning_config},
    report::Ptr{Ptr{jitkiln_report}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_choose(
    tuner::Ptr{jitkiln_tuner},
    config::Ptr{jitkiln_launch_config},
    values::Ptr{Ptr{Cvoid}},
    types::Ptr{jitkiln_type},
    count::Csize_t,
    kernel::Ptr{Ptr{jitkiln_kernel}},
    chosen::Ptr{jitkiln_launch_config},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_get_report(
    tuner::Ptr{jitkiln_tuner},
    report::Ptr{Ptr{jitkiln_report}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_export_results(
    tuner::Ptr{jitkiln_tuner},
    path::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_import_results(
    tuner::Ptr{jitkiln_tuner},
    path::Cstring,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_make_binary(
    tuner::Ptr{jitkiln_tuner},
    binary::Ptr{Ptr{jitkiln_binary}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_tuner_open(
    binary::Ptr{jitkiln_binary},
    tuner::Ptr{Ptr{jitkiln_tuner}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_report_retain(report::Ptr{jitkiln_report})::Ptr{jitkiln_report}
@declare jitkiln_report_release(report::Ptr{jitkiln_report})::Cvoid
@declare jitkiln_report_get_info(
    report::Ptr{jitkiln_report},
    info::Ptr{jitkiln_report_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_report_get_candidate_info(
    report::Ptr{jitkiln_report},
    index::Csize_t,
    info::Ptr{jitkiln_candidate_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_report_get_text(
    report::Ptr{jitkiln_report},
    format::jitkiln_report_format,
    text::Ptr{Cstring},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_get_driver_version(
    version::Ptr{UInt32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_device_get_count(count::Ptr{Int32}, error::Ptr{Ptr{jitkiln_error}})::jitkiln_status
@declare jitkiln_device_get_info(
    device::Int32,
    info::Ptr{jitkiln_device_info},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_device_set_current(device::Int32, error::Ptr{Ptr{jitkiln_error}})::jitkiln_status
@declare jitkiln_device_synchronize(device::Int32, error::Ptr{Ptr{jitkiln_error}})::jitkiln_status
@declare jitkiln_memory_allocate(
    device::Int32,
    size::Csize_t,
    address::Ptr{UInt64},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_memory_free(address::UInt64, error::Ptr{Ptr{jitkiln_error}})::jitkiln_status
@declare jitkiln_memory_write(
    address::UInt64,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_memory_read(
    address::UInt64,
    data::Ptr{Cvoid},
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_memory_copy(
    to::UInt64,
    from::UInt64,
    size::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_memory_write_async(
    address::UInt64,
    data::Ptr{Cvoid},
    size::Csize_t,
    stream::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_memory_read_async(
    address::UInt64,
    data::Ptr{Cvoid},
    size::Csize_t,
    stream::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_memory_copy_async(
    to::UInt64,
    from::UInt64,
    size::Csize_t,
    stream::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_memory_fill(
    address::UInt64,
    value::Ptr{Cvoid},
    value_size::Csize_t,
    count::Csize_t,
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_memory_fill_async(
    address::UInt64,
    value::Ptr{Cvoid},
    value_size::Csize_t,
    count::Csize_t,
    stream::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_pinned_allocate(
    size::Csize_t,
    data::Ptr{Ptr{Cvoid}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_pinned_free(data::Ptr{Cvoid}, error::Ptr{Ptr{jitkiln_error}})::jitkiln_status
@declare jitkiln_stream_create(
    device::Int32,
    flags::UInt32,
    stream::Ptr{Ptr{Cvoid}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_stream_destroy(stream::Ptr{Cvoid}, error::Ptr{Ptr{jitkiln_error}})::jitkiln_status
@declare jitkiln_stream_synchronize(
    stream::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_stream_wait(
    stream::Ptr{Cvoid},
    other::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_stream_get_device(
    stream::Ptr{Cvoid},
    device::Ptr{Int32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_event_create(
    device::Int32,
    flags::UInt32,
    event::Ptr{Ptr{jitkiln_event}},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_event_retain(event::Ptr{jitkiln_event})::Ptr{jitkiln_event}
@declare jitkiln_event_release(event::Ptr{jitkiln_event})::Cvoid
@declare jitkiln_event_record(
    event::Ptr{jitkiln_event},
    stream::Ptr{Cvoid},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_stream_wait_event(
    stream::Ptr{Cvoid},
    event::Ptr{jitkiln_event},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_event_synchronize(
    event::Ptr{jitkiln_event},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_event_is_done(
    event::Ptr{jitkiln_event},
    done::Ptr{Int32},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_event_get_seconds_since(
    event::Ptr{jitkiln_event},
    start::Ptr{jitkiln_event},
    seconds::Ptr{Float64},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_memory_get_stamp(
    address::UInt64,
    stamp::Ptr{UInt64},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_stream_get_stamp(
    stream::Ptr{Cvoid},
    stamp::Ptr{UInt64},
    error::Ptr{Ptr{jitkiln_error}},
)::jitkiln_status
@declare jitkiln_stamp_check(stamp::UInt64, error::Ptr{Ptr{jitkiln_error}})::jitkiln_status
