use dtpack::{Append, Datatype, fields};

#[derive(Datatype)]
struct Tuple {
    ends: [(f64, f64); 2],
}

#[derive(Datatype)]
struct Atom {
    mass: f64,
    #[dtpack(skip)]
    alive: bool,
}

fn main() {
    let _ = Vec::<Atom>::new().append_packed(&[]);
    let _ = fields!(Atom: alive);
}
