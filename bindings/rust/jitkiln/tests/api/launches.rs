//! Launches, attributes, specialization and families.

use std::panic::{catch_unwind, AssertUnwindSafe};

use jitkiln::*;

use crate::standin::{self, argument, constant, Driver};
use crate::support::{allocations, fails, module, program, refused, EMPTY};

const SCALE: &str = "__global__ void scale(float* x, float by) { x[threadIdx.x] *= by; }";
const NULL: DevicePtr<f32> = DevicePtr::NULL;

fn run(kernel: &Kernel, launch: Launch<'_>, arguments: impl Arguments) -> Result<standin::Seen> {
    // SAFETY: the stand-in runs no kernel.
    unsafe { kernel.launch(&launch, arguments) }.map(|()| standin::launch())
}

fn one() -> Launch<'static> {
    Launch::new(1, 1)
}

#[test]
fn every_kind_of_argument_arrives() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Padded(u8, f64);
    // SAFETY: any bits are two numbers.
    unsafe impl Plain for Padded {}

    struct Tensor(Buffer<f32>);
    impl Argument for &Tensor {
        type Value = DevicePtr<f32>;
        fn value(&self) -> DevicePtr<f32> {
            self.0.as_ptr().wrapping_add(2)
        }
    }

    let _driver = Driver::take();
    let kernel = module(
        "#include <cuda_fp16.h>
        struct Padded { char c; double d; };
        __global__ void k(float*, bool, short, size_t, __half, double, Padded, int3,
                          void*, float*) {}",
    )?
    .kernel("k")?;
    let (x, padded) = (Tensor(Buffer::new(4)?), Padded(1, 2.5));
    let null = DevicePtr::<u8>::NULL;
    run(
        &kernel,
        one(),
        (&x.0, true, -3_i16, usize::MAX, Half(0x3c00), 0.1, padded, [7, 8, 9], null, &x),
    )?;
    assert_eq!((argument(0), argument(1), argument(2)), (x.0.as_ptr(), 1_u8, -3_i16));
    assert_eq!((argument(3), argument(4), argument(5)), (u64::MAX, 0x3c00_u16, 0.1));
    assert_eq!((argument(6), argument(7), argument(8)), (padded, [7, 8, 9], 0_u64));
    assert_eq!(argument::<u64>(9), x.0.as_ptr().address() + 8);
    Ok(())
}

#[test]
fn wrong_arguments_launch_nothing() -> Result<()> {
    let _driver = Driver::take();
    let kernel = module(SCALE)?.kernel("scale")?;
    let (doubles, before) = (Buffer::from_slice(&[1.0])?, standin::count("launches"));
    let run = |arguments: &ArgumentList| run(&kernel, one(), arguments).map(drop);
    refused(run(ArgumentList::new().push(NULL)), "takes 2 arguments");
    refused(run(ArgumentList::new().push(NULL).push(2.0)), "argument 2 is an 8-byte float");
    refused(run(ArgumentList::new().push(NULL).push(2)), "argument 2 is a 4-byte integer");
    refused(run(ArgumentList::new().push(0_u64).push(2_f32)), "argument 1 is an 8-byte integer");
    refused(run(ArgumentList::new().push([0_u64]).push(2_f32)), "argument 1 is an array");
    let wrong_element =
        "kernel 'scale': argument 1 is a pointer to float64, but the parameter is 'float*'";
    refused(run(ArgumentList::new().push(&doubles).push(2_f32)), wrong_element);
    refused(self::run(&kernel, one(), (&doubles, 2_f32)).map(drop), wrong_element);
    assert_eq!(standin::count("launches"), before);

    run(ArgumentList::new().push(doubles.as_ptr().cast::<()>()).push_bytes(&2_f32.to_ne_bytes()))?;
    assert_eq!((argument(0), argument(1)), (doubles.as_ptr(), 2_f32));
    Ok(())
}

#[test]
fn half_and_bfloat16_are_told_apart() -> Result<()> {
    let _driver = Driver::take();
    let text =
        "#include <cuda_bf16.h>\n__global__ void k(__half, __nv_bfloat16, __nv_bfloat16*) {}";
    let kernel = module(text)?.kernel("k")?;
    let (half, bfloat, pointer) = (Half(0x3c00), Bfloat16(0x3f80), DevicePtr::<Bfloat16>::NULL);
    run(&kernel, one(), (half, bfloat, pointer))?;
    assert_eq!((argument(0), argument(1)), (half, bfloat));
    refused(run(&kernel, one(), (bfloat, bfloat, pointer)).map(drop), "1 is a bfloat16");
    refused(run(&kernel, one(), (half, half, pointer)).map(drop), "2 is a float16");
    let halves = pointer.cast::<Half>();
    refused(run(&kernel, one(), (half, bfloat, halves)).map(drop), "3 is a pointer to float16");
    Ok(())
}

#[test]
fn the_elements_of_an_array_are_checked() -> Result<()> {
    let _driver = Driver::take();
    let kernel = module(
        "using Four = float[4]; JITKILN_SPEC(Four, taps, {});
        __global__ void k(float* x) { *x = taps[threadIdx.x]; }",
    )?
    .kernel("k")?;
    kernel.set_spec("taps", [[1_f32, 2.0], [3.0, 4.0]])?;
    assert_eq!(kernel.spec::<[f32; 4]>("taps")?, [1.0, 2.0, 3.0, 4.0]);
    refused(kernel.set_spec("taps", [1.0, 2.0]), "an array of 2 float64");
    refused(kernel.set_spec("taps", [[1, 2], [3, 4]]), "an array of 4 int32");
    Ok(())
}

#[test]
fn the_shape_of_a_launch_arrives() -> Result<()> {
    let _driver = Driver::take();
    let (kernel, stream) = (module(EMPTY)?.kernel("k")?, Stream::new(Device::CURRENT)?);
    let seen = run(&kernel, Launch::new((4, 6), [8, 4, 2]).stream(&stream).cluster([2, 3]), ())?;
    assert_eq!((seen.grid, seen.block, seen.cluster), ([4, 6, 1], [8, 4, 2], [2, 3, 1]));
    assert_eq!((seen.stream, seen.cooperative, seen.dependent), (stream.as_raw(), 0, 0));
    assert_eq!(run(&kernel, Launch::over(1000).block(128), ())?.grid, [8, 1, 1]);
    let seen = run(&kernel, one().cooperative().dependent().priority(-1), ())?;
    assert_eq!((seen.cooperative, seen.dependent, seen.priority), (1, 1, -1));
    assert_eq!(run(&kernel, one().shared_bytes(5).all_shared(), ())?.shared_bytes, 232_448);
    assert_eq!(run(&kernel, one().all_shared().shared_bytes(5), ())?.shared_bytes, 5);
    refused(run(&kernel, one().program_shared(), ()).map(drop), "JITKILN_MAX_SHARED_BYTES");

    // A CUlaunchAttribute is an id, padding and 64 bytes of value. 10 is MEM_SYNC_DOMAIN.
    let attribute: [u64; 9] = [10, 1, 0, 0, 0, 0, 0, 0, 0];
    // SAFETY: it outlives the launch.
    run(&kernel, unsafe { one().attributes(attribute.as_ptr().cast(), 1) }, ())?;
    assert_eq!(standin::attribute(10)[0], 1);
    Ok(())
}

#[test]
fn an_empty_grid_never_runs() -> Result<()> {
    let _driver = Driver::take();
    let (kernel, before) = (module(EMPTY)?.kernel("k")?, standin::count("launches"));
    for launch in [Launch::new((4, 0), 32), Launch::new(4, (32, 1, 0)), Launch::over(9).block(0)] {
        refused(run(&kernel, launch, ()).map(drop), "a size of 0");
    }
    // SAFETY: the stand-in runs no kernel.
    unsafe { kernel.launch(&Launch::over(0), ())? };
    assert_eq!(standin::count("launches"), before);
    Ok(())
}

#[test]
fn a_repeat_launch_allocates_nothing() -> Result<()> {
    let _driver = Driver::take();
    let (family, x) = (program(SCALE)?.family()?, Buffer::<f32>::new(1)?);
    let kernel = family.kernel("scale")?;
    // SAFETY: the stand-in runs no kernel.
    let both = || unsafe {
        kernel.launch(&Launch::over(1), (&x, 2_f32))?;
        family.launch("scale", &one(), (&x, 2_f32))
    };
    both()?;
    let before = allocations();
    both()?;
    assert!(before > 0 && allocations() == before);
    Ok(())
}

#[test]
fn attributes_and_occupancy_are_per_device() -> Result<()> {
    let _driver = Driver::take();
    let kernel = module(SCALE)?.kernel("scale")?;
    let (first, second) = (Device::CURRENT, Device::new(1));
    let carveout = Attribute::PreferredSharedMemoryCarveout;
    kernel.clone().set_attribute(second, carveout, 50)?;
    assert_eq!([kernel.attribute(first, carveout)?, kernel.attribute(second, carveout)?], [-1, 50]);
    let all = kernel.attributes(first)?;
    assert_eq!((all.len(), all[&Attribute::BinaryVersion]), (16, 90));
    assert_eq!(Some(all[&Attribute::NumRegs] as u32), kernel.info().registers);
    assert_eq!(
        (Attribute::NumRegs.name(), Attribute::from_raw(999).name()),
        (Some("num_regs"), None)
    );
    fails(kernel.attribute(first, Attribute::from_raw(999)), Status::Unsupported, "999");
    kernel.set_cache_preference(first, CachePreference::L1)?;
    refused(kernel.set_cache_preference(first, CachePreference::from_raw(9)), "9");

    assert_eq!(
        [kernel.max_shared_bytes(first)?, kernel.max_shared_bytes(second)?],
        [232_448, 65_536]
    );
    assert_eq!(kernel.max_shared_bytes_for(second, 128, 2)?, 32_768);
    assert_eq!(kernel.active_blocks(second, 256, 0)?, 4);
    assert_eq!(kernel.active_blocks(second, 256, 30_000)?, 2);
    assert_eq!(kernel.active_clusters(&Launch::new(4, 1024).cluster(4))?, 2 * 132 / 4);

    let best =
        kernel.best_block_size(second, |threads| if threads == 64 { 0 } else { 65_536 * 2 })?;
    assert_eq!((best.block_size, best.grid_size), (64, 16 * 40));
    let panics = AssertUnwindSafe(|| kernel.best_block_size(first, |_| panic!("on purpose")));
    assert_eq!(catch_unwind(panics).unwrap_err().downcast_ref(), Some(&"on purpose"));
    Ok(())
}

#[test]
fn a_kernel_leads_to_its_module_and_to_the_driver() -> Result<()> {
    let _driver = Driver::take();
    let kernel = module(EMPTY)?.kernel("k")?;
    let module = kernel.module()?;
    assert_eq!(module.target()?.architecture(), "sm_90");
    assert_eq!(module.culibrary()?, run(&kernel, one(), ())?.library);
    let handles = [kernel.cukernel(Stream::legacy())?, kernel.cufunction(Stream::legacy())?];
    assert!(handles[0] != handles[1] && !handles.contains(&std::ptr::null_mut()));

    // SAFETY: the kernel is live.
    let again = unsafe { Kernel::retain_raw(kernel.as_raw()) };
    drop((kernel, module));
    trim()?;
    assert_eq!(run(&again, one(), ())?.kernel(), "k");
    Ok(())
}

const SPECIALIZED: &str = "JITKILN_SPEC(int, radius, 3); JITKILN_SPEC(float, gain, 1);
    __global__ void k(float* x) { *x = radius * gain; }";

#[test]
fn each_handle_and_launch_has_its_own_values() -> Result<()> {
    let _driver = Driver::take();
    // A declared constant is one that the stand-in can find by name.
    let text = SPECIALIZED.replace("JITKILN_SPEC(int, radius, 3)", "__constant__ int radius");
    let binary = program(&text)?.declare_spec::<i32>("radius", "radius", 0)?.build()?;
    let kernel = binary.load()?.kernel("k")?;
    kernel.set_spec("radius", 5)?;
    refused(kernel.set_specs(Specs::new().set("radius", 6)?.set("gain", 0.5)?), "8-byte float");
    refused(kernel.spec::<f32>("radius"), "4-byte float");
    run(&kernel, one().specs(Specs::new().set("radius", 9)?), (NULL,))?;
    assert_eq!((constant("radius"), kernel.spec("radius")?), (9, 5));

    std::thread::scope(|scope| {
        for mine in 10..14 {
            let kernel = kernel.clone();
            scope.spawn(move || {
                let stream = Stream::non_blocking(Device::CURRENT).unwrap();
                kernel.set_spec("radius", mine).unwrap();
                for _ in 0..20 {
                    run(&kernel, one().stream(&stream), (NULL,)).unwrap();
                    assert_eq!(constant::<i32>("radius"), mine);
                }
            });
        }
    });
    assert_eq!(kernel.spec::<i32>("radius")?, 5);
    Ok(())
}

#[test]
fn a_fold_gives_other_code() -> Result<()> {
    let _driver = Driver::take();
    let kernel = module(SPECIALIZED)?.kernel("k")?;
    let modes = kernel.module()?.spec_modes()?;
    assert_eq!(modes.supported, [SpecMode::Symbol, SpecMode::Folded, SpecMode::Adaptive]);
    assert_eq!(modes.reason, None);
    let generic = run(&kernel, one(), (NULL,))?.library;

    fails(kernel.set_spec_mode(SpecMode::Folded, &["radios"]), Status::NotFound, "radius");
    refused(kernel.set_spec_mode(SpecMode::Symbol, &["radius"]), "names");
    kernel.set_spec_mode(SpecMode::Adaptive, &["radius"])?;
    kernel.set_fold_threshold(1000)?;
    assert!(!kernel.is_folded(Stream::legacy())?);
    kernel.fold(Stream::legacy())?;
    assert!(kernel.is_folded(Stream::legacy())?);
    assert_ne!(run(&kernel, one(), (NULL,))?.library, generic);

    let stateful =
        module("JITKILN_SPEC(int, n, 1); __device__ int sum; __global__ void k() { sum += n; }")?;
    let modes = stateful.spec_modes()?;
    assert!(modes.supported == [SpecMode::Symbol] && modes.reason.unwrap().contains("writable"));
    Ok(())
}

#[test]
fn a_family_makes_instances_that_share_constants() -> Result<()> {
    let _driver = Driver::take();
    let family = program(
        "__constant__ int factor; __global__ void plain() {}
        template <class T> __global__ void scale(T* x) { *x *= factor; }",
    )?
    .family()?;
    assert_eq!(family.start(None)?.wait()?.target(0)?.kernels()?[0].name, "plain");
    assert_eq!(family.constant_size("factor")?, 4);
    refused(family.set_constant("factor", 3_i16), "symbol 'factor' has 4 bytes, but i16 has 2");
    family.set_constant("factor", 1)?;
    family.write_constant("factor", 0, &[3_u8])?;
    assert_eq!(
        family.start(Some("scale<float>"))?.wait()?.target(0)?.kernel("scale<float>")?.params.len(),
        1
    );
    // SAFETY: the stand-in runs no kernel.
    let launch = |name| unsafe { family.clone().launch(name, &one(), (NULL,)) };
    launch("scale<float>")?;
    assert_eq!((standin::launch().kernel(), constant("factor")), ("scale<float>", 3));
    refused(launch("scale<int>"), "a pointer to float32, but the parameter is 'int*'");
    refused(launch("scale<float>\0"), "NUL");
    let long_name = format!("scale<{:1024}>", "float");
    // SAFETY: as above.
    unsafe { family.launch(&long_name, &one(), (NULL,))? };
    assert!(launch("scale<nothing>").unwrap_err().message().contains("nothing"));
    assert_eq!(family.module(Some("scale<int>"))?.symbol("factor")?.get::<i32>()?, 3);
    assert_eq!(family.module(None)?.kernel("plain")?.info().name, "plain");
    Ok(())
}

#[test]
fn modules_and_families_set_constants_and_none_is_lost() -> Result<()> {
    let _driver = Driver::take();
    let text =
        "JITKILN_SPEC(int, radius, 3); template <int> __global__ void k(int* x) { *x = radius; }";
    let family = program(text)?.family()?;
    // SAFETY: the stand-in runs no kernel.
    let launch = || unsafe { family.launch("k<1>", &one(), (NULL.cast::<i32>(),)) };
    let radius = |name| family.kernel(name)?.spec::<i32>("radius");
    family.kernel("k<1>")?.set_spec("radius", 8)?;
    fails(launch(), Status::Conflict, "call set_spec on the module or family");
    let module = family.module(Some("k<2>"))?;
    module.kernel("k<2>")?.set_spec("radius", 8)?;
    fails(module.kernel("k<2>"), Status::Conflict, "dropped unused");

    let own = family.kernel("k<1>")?;
    own.set_spec("radius", 4)?;
    launch()?;
    family.set_spec("radius", 8)?;
    module.set_spec("radius", 9)?;
    assert_eq!([radius("k<1>")?, radius("k<2>")?, own.spec("radius")?], [8, 9, 4]);
    refused(family.set_spec("radius", 0.5_f32), "radius");
    drop(own);
    launch()
}

#[test]
fn instances_have_separate_variables_only_if_that_is_asked_for() -> Result<()> {
    let _driver = Driver::take();
    let text = "__device__ int total; template <int N> __global__ void k() { total += N; }";
    let family = program(text)?.family()?;
    family.kernel("k<1>")?;
    fails(family.kernel("k<2>"), Status::Conflict, "total");
    family.set_separate_variables(true)?;
    assert_eq!(family.kernel("k<2>")?.info().name, "k<2>");
    Ok(())
}

#[test]
fn a_launch_goes_to_the_threads_device_where_its_buffers_must_be() -> Result<()> {
    let _driver = Driver::take();
    let (kernel, x) = (module(SCALE)?.kernel("scale")?, Buffer::<f32>::new_on(Device::new(1), 1)?);
    let mut list = ArgumentList::new();
    list.push(&x).push(2_f32);
    refused(run(&kernel, one(), (&x, 2_f32)).map(drop), "device 1");
    refused(run(&kernel, one(), &list).map(drop), "device 1");
    Device::new(1).set_current()?;
    assert_eq!(run(&kernel, one(), &list)?.device, 1);
    Device::new(0).set_current()
}

#[test]
fn buffers_and_streams_end_with_their_context() -> Result<()> {
    let _driver = Driver::take();
    let kernel = module(SCALE)?.kernel("scale")?;
    let (x, stream) =
        standin::in_brief_context(|| (Buffer::<f32>::new(1), Stream::new(Device::CURRENT)));
    let (x, stream) = (x?, stream?);
    for result in [
        run(&kernel, one(), (&x, 2_f32)).map(drop),
        run(&kernel, one().stream(&stream), (NULL, 2_f32)).map(drop),
        x.to_vec().map(drop),
        Buffer::new(1)?.copy_from(0, &x),
        stream.synchronize(),
    ] {
        fails(result, Status::Conflict, "");
    }
    let frees = || ["cuMemFree_v2", "cuStreamDestroy_v2"].map(standin::count);
    let before = frees();
    drop((x, stream));
    assert_eq!(frees(), before);
    Ok(())
}
