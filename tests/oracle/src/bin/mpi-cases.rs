//! Prints random types with their typemaps, for `tests/mpi/programs/random-types.c`.
//!
//! Types on which the MPI itself is known to be wrong are left out, so that plain ranks can take part.

use dtpack::{Abi, BoundsPolicy};
use dtpack_oracle::mpi::faults::{self, Question};
use dtpack_oracle::mpi::{ELEMENTS, FAMILIES, constructors};
use dtpack_oracle::{Case, Domain};

const USAGE: &str = "usage: mpi-cases openmpi|mpich x86_64|i686|s390x NUMBER";
const LONGEST_SPAN: i64 = 1 << 23;

fn main() {
    let [_, family, machine, number] = &std::env::args().collect::<Vec<_>>()[..] else { panic!("{USAGE}") };
    let (policies, faults): (&[_], _) = match family.as_str() {
        "openmpi" => (&[BoundsPolicy::Standard], faults::OPEN_MPI),
        _ => (&[BoundsPolicy::Yaksa], faults::MPICH),
    };
    let abis = std::slice::from_ref(Abi::ALL.iter().find(|abi| abi.name() == machine).expect(USAGE));
    let domain = Domain { abis, policies, elements: ELEMENTS, families: FAMILIES, ..Domain::NATIVE };
    let (small, large) =
        (Domain { budget: 1 << 11, ..domain }, Domain { budget: 1 << 17, full: true, ..domain });
    let is_usable = |case: &Case| {
        let typemap = case.typemap();
        typemap.size() > 0
            && typemap.span().end - typemap.span().start < LONGEST_SPAN
            && !faults.iter().any(|fault| fault.spoils(Question::Pack, case))
    };
    let [mut small, mut large] = [small, large].map(|domain| domain.sample().filter(is_usable));
    for index in 0..number.parse().expect(USAGE) {
        print(&if index % 4 == 3 { large.next() } else { small.next() }.unwrap());
    }
}

fn print(case: &Case) {
    let (span, mut runs) = (case.typemap().span(), case.typemap().segments());
    let list: String = runs.iter().map(|run| format!(" {} {}", run.offset - span.start, run.len)).collect();
    runs.sort_by_key(|run| run.offset);
    let is_disjoint = runs.array_windows().all(|[run, next]| run.offset + run.len as i64 <= next.offset);
    let (length, origin, extent) = (span.end - span.start, -span.start, case.datatype().extent());
    let short = case.rng().choice(case.typemap().boundaries()).unwrap();
    print!("{}", constructors(&case.spec));
    println!(
        "case {} {extent} {length} {origin} {} {short} {}{list}",
        case.count,
        u8::from(is_disjoint),
        runs.len()
    );
}
