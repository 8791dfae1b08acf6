use dtpack::Datatype;

#[derive(Datatype)]
struct InvalidBits {
    alive: bool,
}

#[derive(Datatype)]
struct Pointer {
    next: *const u8,
}

#[derive(Datatype)]
struct Reference<'a> {
    masses: [&'a f64; 2],
}

#[derive(Datatype)]
struct Generic<T> {
    value: T,
}

fn main() {
    let _ = <Generic<char> as dtpack::Record>::datatype();
}
