//! The calls of `bench/languages.py`, from Rust. `bench/run` starts this with a folder of inputs.

use std::time::Instant;

use jitkiln::*;

record! {
    struct Params { a: f32, x: DevicePtr<f32>, n: i32 }
}

fn time_call<T>(name: &str, count: i32, mut call: impl FnMut(i32) -> Result<T>) -> Result<()> {
    let mut times = Vec::new();
    for _ in 0..10 {
        let begin = Instant::now();
        (0..count).try_for_each(|i| call(i).map(drop))?;
        times.push(begin.elapsed());
        Device::CURRENT.synchronize()?;
    }
    times[1..].sort();
    println!("{name} {}", times[5].as_secs_f64() / f64::from(count) * 1e6);
    Ok(())
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().collect();
    if words.len() < 2 || std::env::set_current_dir(&words[1]).is_err() {
        println!("this program is started by bench/run");
        return Ok(());
    }
    let compiler = Compiler::new()?;
    let program_of = |path: &str| -> Result<Program> {
        let mut program = compiler.program()?;
        program.add_source_file(path)?;
        Ok(program)
    };
    let small = program_of("small.cu")?;
    let code = small.build()?.load()?;
    let (one, x, stream) =
        (code.kernel("one")?, Buffer::<f32>::new(1 << 20)?, Stream::new(Device::CURRENT)?);
    let launch = Launch::new(1, 1).stream(&stream);
    // SAFETY: here and below, the kernels write one of the first four elements of `x`.
    unsafe { one.launch(&launch, (&x,))? };
    stream.synchronize()?;
    if words.len() > 2 {
        return Ok(());
    }

    let (large, mut linked) = (program_of("large.cu")?, program_of("caller.cu")?);
    linked.add_input_file("large.a")?;
    time_call("hit_small", 20, |_| small.build())?;
    time_call("hit_large", 1, |_| large.build())?;
    time_call("hit_archive", 1, |_| linked.build())?;
    time_call("open_small", 20, |_| compiler.open_file("small.jkb"))?;
    time_call("open_large", 1, |_| compiler.open_file("large.jkb"))?;
    let many = large.build()?.load()?;
    time_call("find_kernel", 100, |_| many.kernel("k777"))?;
    time_call("find_symbol", 100, |_| many.symbol("v777"))?;

    let (table, mut host) = (code.symbol("table")?, vec![0_f32; x.len()]);
    time_call("write_symbol", 50, |_| table.set([0_f32; 4]))?;
    time_call("write_small", 50, |_| x.write(0, &host[..4]))?;
    time_call("read_small", 50, |_| x.read(0, &mut host[..4]))?;
    time_call("write_large", 2, |_| x.write(0, &host))?;

    let (thirty, packed) = (code.kernel("thirty")?, code.kernel("packed")?);
    let mut arguments = ArgumentList::new();
    for _ in 0..10 {
        arguments.push(&x).push(3_i32).push(1_f32);
    }
    let params = |i: i32| Params { a: i as f32, x: x.as_ptr(), n: 3 };
    let folded = program_of("folded.cu")?.build()?.load()?.kernel("one")?;
    folded.set_spec_mode(SpecMode::Folded, &[])?;
    let (mut batch, shape, open) =
        (Batch::new()?, Launch::new(1, 1), Launch::default().stream(&stream));
    let space = TuneOptions::new().parameter("BLOCK", [32, 64]).block("BLOCK").elements("n");
    let tuned = program_of("tuned.cu")?.tuner(None, &space)?;
    // SAFETY: as above, and `x` lives until the last call has waited for the device.
    unsafe {
        time_call("launch_1", 400, |_| one.launch(&launch, (&x,)))?;
        time_call("launch_30", 400, |_| thirty.launch(&launch, &arguments))?;
        time_call("launch_struct", 400, |i| packed.launch(&launch, (params(i),)))?;
        time_call("launch_folded", 400, |i| {
            folded.set_spec("bias", i % 2)?;
            folded.launch(&launch, (&x,))
        })?;
        time_call("batch", 25, |i| {
            (0..16).try_for_each(|_| batch.add(&packed, &shape, (params(i),)).map(drop))?;
            batch.submit(&stream)
        })?;
        time_call("launch_tuned", 400, |_| tuned.launch(&open, (&x, 32)))
    }
}
