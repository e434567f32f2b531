//! Builds a file for an architecture, and says whether the cache had it. It needs no GPU.
//!
//!     cargo run --example compile -- kernels.cu sm_90

use jitkiln::{Compiler, Severity};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [file, architecture] = &arguments[..] else {
        return Err("usage: compile FILE ARCHITECTURE".into());
    };
    let compiler = Compiler::new()?;
    compiler.set_log(Severity::Warning, |_, message| eprintln!("{message}"))?;
    let mut program = compiler.program()?;
    let binary =
        program.add_source_file(file)?.add_target(&architecture.to_string_lossy())?.build()?;
    println!("cache: {:?}", binary.cache_outcome());
    for kernel in binary.target(0)?.kernels()? {
        println!("kernel: {}", kernel.name);
    }
    Ok(())
}
