//! Devices, buffers, streams and symbols.

use std::panic::{catch_unwind, AssertUnwindSafe};

use jitkiln::*;

use crate::standin::{self, Driver};
use crate::support::{fails, module, refused};

#[test]
fn devices_describe_themselves() -> Result<()> {
    let _driver = Driver::take();
    assert_eq!(driver_version()?, 13_990);
    assert_eq!(Device::all()?, [Device::new(0), Device::new(1)]);
    let info = Device::new(1).info()?;
    assert_eq!((info.ordinal, &*info.name, &*info.architecture), (1, "Stand-in sm_75", "sm_75"));
    assert_eq!((info.multiprocessors, info.max_shared_bytes_per_block), (40, 65_536));
    assert_eq!(Device::CURRENT.info()?.ordinal, 0);
    assert_eq!(Stream::new(Device::new(1))?.device()?, Device::new(1));
    refused(Device::new(2).synchronize(), "2");
    Ok(())
}

#[test]
fn a_buffer_copies_within_its_bounds() -> Result<()> {
    let _driver = Driver::take();
    let buffer = Buffer::from_slice(&[1_i16, 2, 3, 4, 5])?;
    buffer.write(1, &[-2, -3])?;
    buffer.copy_from(4, &Buffer::from_slice(&[9])?)?;
    assert_eq!(buffer.to_vec()?, [1, -2, -3, 4, 9]);
    let mut part = [0; 2];
    buffer.read(2, &mut part)?;
    assert_eq!(part, [-3, 4]);

    refused(buffer.read(4, &mut part), "2 elements at offset 4 do not fit in a buffer of 5");
    refused(buffer.write(usize::MAX, &part), "do not fit");
    refused(buffer.copy_from(1, &buffer), "do not fit");
    fails(Buffer::<u64>::new(usize::MAX / 4), Status::Limit, "larger than any memory");
    let empty = Buffer::<u8>::new_on(Device::new(1), 0)?;
    assert!(empty.is_empty() && empty.to_vec()?.is_empty() && empty.as_ptr() == DevicePtr::NULL);
    Ok(())
}

#[test]
fn an_error_of_the_driver_has_its_code() {
    let _driver = Driver::take();
    standin::fail_next("cuMemAlloc_v2", 2);
    assert_eq!(fails(Buffer::<u8>::new(64), Status::OutOfMemory, "64").cuda_code(), Some(2));
}

#[test]
fn only_a_stream_that_is_owned_is_destroyed() -> Result<()> {
    let _driver = Driver::take();
    let (stream, waits) = (Stream::new(Device::CURRENT)?, standin::count("cuStreamWaitEvent"));
    // SAFETY: `stream` outlives it.
    drop(unsafe { Stream::borrow_raw(stream.as_raw()) });
    stream.wait_for(Stream::legacy())?;
    assert_eq!(standin::count("cuStreamWaitEvent"), waits + 1);
    stream.synchronize()
}

#[test]
fn a_scope_copies_in_stream_order() -> Result<()> {
    let _driver = Driver::take();
    let symbol = module("__device__ int state[3];")?.symbol("state")?;
    let (a, b) = (Buffer::new(2)?, Buffer::from_slice(&[0; 4])?);
    let (mut from_buffer, mut from_symbol) = ([0; 3], [0; 2]);
    Stream::non_blocking(Device::CURRENT)?.scope(|copies| {
        copies.write(&a, 0, &[5, 6])?;
        copies.copy(&b, 2, &a)?;
        copies.read(&b, 1, &mut from_buffer)?;
        copies.write_symbol(&symbol, 8, &[7])?;
        copies.read_symbol(&symbol, 4, &mut from_symbol)
    })?;
    assert_eq!((from_buffer, from_symbol), ([0, 5, 6], [0, 7]));
    Ok(())
}

#[test]
fn a_scope_waits_however_it_ends() -> Result<()> {
    let _driver = Driver::take();
    let (stream, buffer) = (Stream::new(Device::CURRENT)?, Buffer::new(1)?);
    let before = standin::count("cuStreamSynchronize");
    assert_eq!(stream.scope(|_| Ok(7))?, 7);
    refused(stream.scope(|copies| copies.write(&buffer, 0, &[1, 2])), "do not fit");
    let panics = AssertUnwindSafe(|| stream.scope::<()>(|_| panic!("on purpose")));
    assert!(catch_unwind(panics).is_err());
    assert_eq!(standin::count("cuStreamSynchronize"), before + 3);

    standin::fail_next("cuStreamSynchronize", 999);
    fails(stream.scope(|_| Ok(())), Status::Cuda, "CUDA_ERROR_UNKNOWN");
    Ok(())
}

#[test]
fn a_symbol_is_read_and_written_whole_or_in_part() -> Result<()> {
    let _driver = Driver::take();
    let module = module(
        "__constant__ int table[3] = {1, 2, 3}; __global__ void k(int* p) { *p = table[*p]; }",
    )?;
    let table = module.symbol("table")?;
    assert_eq!((&*table.info().name, table.info().size), ("table", 12));
    assert_eq!(table.get::<[i32; 3]>()?, [1, 2, 3]);
    table.set([4, 5, 6])?;
    table.write(4, &[-5])?;
    let mut tail = [0; 2];
    table.read(4, &mut tail)?;
    assert_eq!(tail, [-5, 6]);
    refused(table.set(1_i64), "symbol 'table' has 12 bytes, but i64 has 8");
    refused(table.get::<i32>(), "has 12 bytes");
    refused(table.write(8, &tail), "12");

    table.write_everywhere(0, &[7, 8, 9])?;
    let other = Stream::new(Device::new(1))?;
    // SAFETY: the stand-in runs no kernel.
    unsafe {
        module.kernel("k")?.launch(&Launch::new(1, 1).stream(&other), (DevicePtr::<i32>::NULL,))?
    };
    assert_eq!((standin::launch().device, standin::constant("table")), (1, [7, 8, 9]));
    assert_ne!(table.address::<i32>(&other)?, table.address(Stream::legacy())?);
    Ok(())
}
