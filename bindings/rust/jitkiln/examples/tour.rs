//! A tour of jitkiln, with each result checked against the CPU. With no GPU it compiles and stops.
//!
//!     cargo run --example tour

use std::error::Error;
use std::fmt::Debug;
use std::process::ExitCode;

use jitkiln::{Attribute, Binary, Buffer, Compiler, Device, Launch, Output, Plain, Result};
use jitkiln::{SpecMode, Specs, Stream};

const FILTER: &str = r#"
JITKILN_SPEC(int, radius, 1);
__constant__ int weights[9];

struct Range { int low, high; };

__global__ void filter(const int* in, int* out, Range range, size_t count) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i >= count) return;
    int sum = 0;
    for (int d = 0; d <= 2 * radius; ++d) sum += weights[d] * in[(i + d) % count];
    out[i] = min(max(sum, range.low), range.high);
}"#;

const SCALE: &str = r#"
__constant__ int factor;

template <class T> __global__ void scale(T* x) { x[threadIdx.x] *= factor; }"#;

const CUBE: &str = "__device__ int cube(int x) { return x * x * x; }";

const SUM_CUBES: &str = r#"
__device__ int cube(int);
__device__ int total;

__global__ void sum_cubes() { atomicAdd(&total, cube(threadIdx.x)); }"#;

const WEIGHTS: [i32; 9] = [3, -1, 4, 1, -5, 9, 2, -6, 5];
const RANGE: Range = Range { low: -200, high: 900 };

#[derive(Clone, Copy)]
#[repr(C)]
struct Range {
    low: i32,
    high: i32,
}

// SAFETY: any bits are two integers.
unsafe impl Plain for Range {}

fn report<T: PartialEq + Debug>(what: &str, found: T, expected: T) -> bool {
    println!("{what}: {}", if found == expected { "right" } else { "WRONG" });
    found == expected
}

fn filter_on_cpu(input: &[i32], radius: usize) -> Vec<i32> {
    let sum = |i| (0..=2 * radius).map(|d| WEIGHTS[d] * input[(i + d) % input.len()]).sum::<i32>();
    (0..input.len()).map(|i| sum(i).clamp(RANGE.low, RANGE.high)).collect()
}

/// One kernel with its radius as a variable, for one launch alone, and folded into the code.
fn specialize(binary: &Binary) -> Result<bool> {
    let module = binary.load()?;
    module.symbol("weights")?.set(WEIGHTS)?;
    let filter = module.kernel("filter")?;
    println!("filter has {} registers", filter.attribute(Device::CURRENT, Attribute::NumRegs)?);

    let input: Vec<i32> = (0..100_003).map(|i| i * 7919 % 101).collect();
    let (x, y) = (Buffer::new(input.len())?, Buffer::<i32>::new(input.len())?);
    let stream = Stream::non_blocking(Device::CURRENT)?;
    let launch = Launch::over(input.len()).stream(&stream);
    let check = |what, launch: Launch<'_>, radius| {
        let mut output = vec![0; input.len()];
        stream.scope(|copies| {
            copies.write(&x, 0, &input)?;
            // SAFETY: the kernel keeps to `count` elements, and the scope waits for it.
            unsafe { filter.launch(&launch, (&x, &y, RANGE, input.len()))? };
            copies.read(&y, 0, &mut output)
        })?;
        Ok(report(what, output, filter_on_cpu(&input, radius)))
    };

    let mut right = check("the default radius", launch, 1)?;
    right &= check("a radius for one launch", launch.specs(Specs::new().set("radius", 2)?), 2)?;
    filter.set_spec("radius", 4)?;
    filter.set_spec_mode(SpecMode::Folded, &[])?;
    right &= check("a folded radius", launch, 4)?;
    Ok(right)
}

/// Two instances of a template, each built when it is first launched.
fn instantiate(compiler: &Compiler) -> Result<bool> {
    let family = compiler.program()?.add_source("scale.cu", SCALE)?.family()?;
    family.set_constant("factor", 3_i32)?;
    let (reals, integers) = (Buffer::from_slice(&[0.5, 1.5])?, Buffer::from_slice(&[7_i16, -8])?);
    // SAFETY: two threads for two elements, and reading a buffer waits for the kernel.
    unsafe {
        family.launch("scale<double>", &Launch::new(1, 2), (&reals,))?;
        family.launch("scale<short>", &Launch::new(1, 2), (&integers,))?;
    }
    let found = (reals.to_vec()?, integers.to_vec()?);
    Ok(report("two template instances", found, (vec![1.5, 4.5], vec![21, -24])))
}

/// A device function that is built in the background, linked in, and shipped as a bundle.
fn link(compiler: &Compiler) -> Result<bool> {
    let job =
        compiler.program()?.add_source("cube.cu", CUBE)?.set_output(Output::LtoIr)?.start()?;
    let mut program = compiler.program()?;
    let binary =
        program.add_source("sum.cu", SUM_CUBES)?.add_input_binary(&job.wait()?)?.build()?;
    let module = compiler.open(binary.bundle()?)?.load()?;
    // SAFETY: the kernel writes only to its module's variable.
    unsafe { module.kernel("sum_cubes")?.launch(&Launch::new(1, 64), ())? };
    let expected = (0..64).map(|i| i * i * i).sum::<i32>();
    Ok(report("a linked function", module.symbol("total")?.get()?, expected))
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let compiler = Compiler::new()?;
    let mut program = compiler.program()?;
    program.add_source("filter.cu", FILTER)?;
    let device = Device::CURRENT.info();
    if device.is_err() {
        program.add_target("sm_90")?;
    }
    let binary = program.build()?;
    let target = binary.target(0)?;
    for kernel in target.kernels()? {
        let types: Vec<_> = kernel.params.into_iter().filter_map(|param| param.type_name).collect();
        println!("{}({}) for {}", kernel.name, types.join(", "), target.architecture());
    }
    match device {
        Ok(device) => println!("running on {}", device.name),
        Err(error) => {
            println!("not running: {error}");
            return Ok(ExitCode::SUCCESS);
        }
    }
    let right = specialize(&binary)? & instantiate(&compiler)? & link(&compiler)?;
    Ok(if right { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
