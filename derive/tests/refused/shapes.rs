use dtpack::Datatype;

#[derive(Datatype)]
enum Charge {
    Positive,
    Negative,
}

#[derive(Datatype)]
union Either {
    narrow: u8,
    wide: u64,
}

#[derive(Datatype)]
struct MisspeltOption {
    #[dtpack(skipped)]
    id: u32,
}

#[derive(Datatype)]
#[dtpack(skip)]
struct MisplacedOption {
    id: u32,
}

fn main() {}
