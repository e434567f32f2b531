use jitkiln::{Batch, Buffer, Device, Event, Launch, PinnedBuffer, Result, Stream};

use crate::standin::{self, Driver};
use crate::support::{module, refused};

const SOURCE: &str =
    "__constant__ int table[2]; __global__ void k(int n, int* x) { *x = table[n]; }";

#[test]
fn a_batch_runs_at_the_submit_with_the_values_of_the_add() -> Result<()> {
    let _driver = Driver::take();
    let (kernel, x) = (module(SOURCE)?.kernel("k")?, Buffer::<i32>::new(1)?);
    let (mut batch, stream) = (Batch::new()?, Stream::new(Device::CURRENT)?);
    let launch = Launch::over_dims((100, 50));
    let graph_launches = standin::count("cuGraphLaunch");
    for step in 0..5_i32 {
        let launches = standin::count("launches");
        // SAFETY: the stand-in runs nothing.
        batch.independent(|batch| unsafe {
            batch.add(&kernel, &launch, (-1_i32, &x))?;
            batch.add(&kernel, &launch, (step, &x))
        })?;
        // SAFETY: as above.
        refused(unsafe { batch.add(&kernel, &launch, (0.5_f32, &x)) }, "argument 1");
        assert_eq!((batch.len(), standin::count("launches")), (2, launches));
        batch.submit(&stream)?;
        assert!(batch.is_empty());
        assert_eq!((standin::argument::<i32>(0), standin::launch().grid), (step, [4, 7, 1]));
    }
    assert_eq!(standin::count("cuGraphLaunch"), graph_launches + 3);
    Ok(())
}

#[test]
fn copies_fills_and_events_go_in_order() -> Result<()> {
    let _driver = Driver::take();
    let (module, stream) = (module(SOURCE)?, Stream::new(Device::CURRENT)?);
    let (a, b, x) = (Buffer::<f64>::new(3)?, Buffer::<f64>::new(3)?, Buffer::<i32>::new(2)?);
    let (start, end) = (Event::new(Device::CURRENT)?, Event::new(Device::CURRENT)?);
    let (mut batch, mut pinned) = (Batch::new()?, PinnedBuffer::<f64>::new(3)?);
    assert_eq!(*pinned, [0.0; 3]);
    batch.add_symbol_write(&module.symbol("table")?, 0, &[8_i32, 9])?;
    // SAFETY: all of it lives until the wait below.
    unsafe {
        batch.add_fill(&a, 0.1)?;
        batch.add_write(&a, 1, &[5.0])?;
        batch.add_copy(&b, 0, &a)?;
        batch.add_read(&b, 0, &mut pinned)?;
        batch.add(&module.kernel("k")?, &Launch::new(1, 1), (0_i32, &x))?;
    }
    start.record(&stream)?;
    batch.submit_and_keep(&stream, 2)?;
    batch.clear();
    end.record(&stream)?;
    assert_eq!(end.seconds_since(&start)?, 0.002); // the stand-in takes 1 ms for a launch
    assert_eq!(*pinned, [0.1, 5.0, 0.1]);
    assert_eq!(standin::constant::<[i32; 2]>("table"), [8, 9]);
    x.fill(7)?;
    assert_eq!(x.to_vec()?, [7, 7]);
    Ok(())
}
