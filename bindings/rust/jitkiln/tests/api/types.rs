//! Records, described values, views, typed symbols and layouts.

use jitkiln::*;

use crate::standin::{argument, Driver};
use crate::support::{allocations, program, refused};

const SOURCE: &str = "
#include <cuda/std/mdspan>
#include <cuda/std/span>
namespace s = cuda::std;
enum class Edge { clamp, wrap };
struct Pair { float a; int n; };
struct Params { Pair pairs[2]; Edge edge; const double* table; };
struct alignas(64) Map { unsigned long long opaque[16]; };
__constant__ Pair pair;
JITKILN_SPEC(Pair, start, {});
__global__ void params(Params p, Pair* out) { *out = {pair.a, start.n}; }
__global__ void views(s::span<float>, s::mdspan<float, s::dextents<long, 2>, s::layout_stride>) {}
__global__ void mapped(const __grid_constant__ Map) {}";

record! { #[derive(Debug, PartialEq)] struct Pair { a: f32, n: i32 } }
record! { #[derive(Debug)] struct Swapped { n: i32, a: f32 } }
record! {
    #[derive(Debug, PartialEq)]
    struct Params { pairs: [Pair; 2], edge: i32, table: DevicePtr<f64> }
}

fn module() -> Result<Module> {
    program(SOURCE)?.build()?.load()
}

fn run(kernel: &Kernel, arguments: impl Arguments) -> Result<()> {
    // SAFETY: the stand-in runs no kernel.
    unsafe { kernel.launch(&Launch::new(1, 1), arguments) }
}

#[test]
fn a_struct_is_a_record_or_is_given_by_name() -> Result<()> {
    let _driver = Driver::take();
    let (kernel, table) = (module()?.kernel("params")?, Buffer::from_slice(&[1.0])?);
    let (pairs, out) = ([Pair { a: 0.5, n: 1 }, Pair { a: 2.0, n: 3 }], Buffer::<Pair>::new(1)?);
    let params = Params { pairs, edge: 1, table: table.as_ptr() };
    run(&kernel, (params, &out))?;
    let before = allocations();
    run(&kernel, (params, &out))?;
    assert_eq!((allocations(), argument(0)), (before, params));
    refused(run(&kernel, (params, &Buffer::<Swapped>::new(1)?)), "argument 2");
    refused(run(&kernel, ([Swapped { n: 0, a: 0.0 }; 4], &out)), "p.pairs");

    let named = |n: f64, table| {
        let second = Value::members([("n", 3.into()), ("a", n.into())])?;
        let pairs = Value::sequence([pairs[0].into(), second]);
        Value::members([("edge", Value::enumerator("wrap")?), ("pairs", pairs), ("table", table)])
    };
    run(&kernel, (named(2.0, (&table).into())?, &out))?;
    assert_eq!(argument::<Params>(0), params);
    run(&kernel, &*ArgumentList::new().push_value(named(2.0, Value::null())?).push(&out))?;
    assert_eq!(argument::<Params>(0), Params { table: DevicePtr::NULL, ..params });
    refused(run(&kernel, (named(1e60, Value::null())?, &out)), "p.pairs[1].a");
    refused(run(&kernel, (&named(2.0, (&out).into())?, &out)), "p.table");
    assert_eq!(Value::from(1.0).to_number::<Half>()?, Half(0x3c00));
    Ok(())
}

#[test]
fn views_go_to_spans_and_tensor_maps() -> Result<()> {
    let _driver = Driver::take();
    let (module, x) = (module()?, Buffer::<f32>::new(32)?);
    let (kernel, first) = (module.kernel("views")?, x.as_ptr().address());
    let matrix = x.view([4, 8])?;
    run(&kernel, (matrix, matrix.slice(1, 1..8, 3)?.transposed()))?;
    assert_eq!((argument(0), argument(1)), ([first, 32], [first + 4, 3, 4, 3, 8]));
    refused(run(&kernel, (matrix.transposed(), matrix)), "not contiguous");
    refused(run(&kernel, (matrix, x.view([32])?)), "2 dimensions");
    refused(x.view([5, 6]), "32 elements");
    refused(matrix.slice(0, 0..5, 1), "no slice");

    let map = matrix.tensor_map([2, 4], &Default::default())?;
    run(&module.kernel("mapped")?, (map,))?;
    assert_eq!(argument::<[u8; 128]>(0), map.0);
    refused(matrix.tensor_map([2, 3], &Default::default()), "16");
    Ok(())
}

#[test]
fn symbols_and_constants_have_types() -> Result<()> {
    let _driver = Driver::take();
    let module = module()?;
    let (pair, kernel) = (module.symbol("pair")?, module.kernel("params")?);
    pair.set(Pair { a: 1.0, n: 2 })?;
    pair.set_value(Some("a"), 7)?;
    assert_eq!(pair.get::<Pair>()?, Pair { a: 7.0, n: 2 });
    refused(pair.get::<Swapped>(), "pair");
    refused(pair.write(0, &[1_i32]), "float");
    kernel.set_specs(Specs::new().set_value("start", Value::sequence([4, 5]))?)?;
    assert_eq!(kernel.spec::<Pair>("start")?, Pair { a: 4.0, n: 5 });
    Ok(())
}

#[test]
fn a_target_tells_names_and_layouts() -> Result<()> {
    let target = program(SOURCE)?.build()?.target(0)?;
    assert_eq!(target.param_name("params", 1)?.as_deref(), Some("out"));
    let members = target.param_layout("params", 0)?.members()?;
    let places: Vec<_> = members.iter().map(|each| (each.name.as_deref(), each.offset)).collect();
    assert_eq!(places, [(Some("pairs"), 0), (Some("edge"), 16), (Some("table"), 24)]);
    assert_eq!(members[1].layout.enumerators()?, [("clamp".into(), 0), ("wrap".into(), 1)]);
    assert_eq!(members[2].layout.element()?.map(|each| each.scalar), Some(Scalar::Float64));
    let view = target.param_layout("views", 1)?;
    assert_eq!(
        (view.form, view.order, view.dimensions()?.len()),
        (Form::Mdspan, Order::Strided, 2)
    );
    for layout in [target.layout("Pair")?, target.symbol_layout("pair")?, target.spec_layout(0)?] {
        assert_eq!((layout.name.as_deref(), layout.size), (Some("Pair"), 8));
    }
    Ok(())
}
