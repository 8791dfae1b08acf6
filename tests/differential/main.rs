//! Compares dtpack with real MPI libraries on random types. `run` builds the peers and starts this.

mod peer;

use std::cell::RefCell;
use std::collections::BTreeMap;

use dtpack::{BoundsPolicy, Dialect, Element};
use dtpack_oracle::mpi::faults::{self, Fault, Question};
use dtpack_oracle::mpi::{ELEMENTS, FAMILIES};
use dtpack_oracle::{Case, Domain, Entry, Spec, Typemap, bounds_of, cases, for_all};
use peer::Peer;

#[test]
#[ignore = "needs Open MPI: use tests/differential/run"]
fn open_mpi_agrees_with_the_standard_policy() {
    compare("openmpi", &[BoundsPolicy::Standard], faults::OPEN_MPI);
}

#[test]
#[ignore = "needs MPICH: use tests/differential/run"]
fn mpich_agrees_with_the_yaksa_policy() {
    compare("mpich", &[BoundsPolicy::Yaksa], faults::MPICH);
}

fn compare(name: &str, policies: &'static [BoundsPolicy], faults: &[Fault]) {
    let domain =
        Domain { policies, elements: ELEMENTS, families: FAMILIES, budget: 1 << 12, ..Domain::NATIVE };
    for fault in faults {
        let dialect = Dialect { bounds: policies[0], ..Dialect::NATIVE };
        let case = Case { dialect, ..Case::new(Spec::of(&dialect.parse(fault.example).unwrap()), 1) };
        assert!(fault.spoils(fault.from, &case), "{} is no example of: {}", fault.example, fault.what);
        let outcome = agree(&mut Peer::start(name), fault.from, &case);
        println!(
            "\n{}\n    {}: {}",
            fault.what,
            fault.example,
            outcome.err().as_deref().unwrap_or("NO LONGER SEEN")
        );
    }

    let (running, tally) = (RefCell::new(None), RefCell::new(BTreeMap::<_, u32>::new()));
    for_all(20_000, cases(domain), |case| {
        // A peer that disagrees may have corrupted itself, so the next case gets a new one.
        let mut peer = running.take().unwrap_or_else(|| Peer::start(name));
        for question in Question::ALL {
            let fault = faults.iter().find(|fault| fault.spoils(question, case));
            if fault.is_none() {
                agree(&mut peer, question, case)
                    .unwrap_or_else(|difference| panic!("{question:?}: {difference}"));
            }
            *tally.borrow_mut().entry((question, fault.map(|fault| fault.what))).or_default() += 1;
        }
        running.replace(Some(peer));
    });

    println!();
    for ((question, fault), number) in tally.borrow().iter() {
        println!(
            "{number:7} {question:?}: {}",
            fault.map_or("agreed".into(), |what| format!("left out: {what}"))
        );
    }
    for question in Question::ALL {
        assert!(tally.borrow().contains_key(&(question, None)), "{question:?} was never compared");
    }
}

fn agree(peer: &mut Peer, question: Question, case: &Case) -> Result<(), String> {
    if question == Question::Bounds {
        let (theirs, ours) =
            (peer.bounds(&case.spec).map_err(|e| e.to_string())?, bounds_of(&case.datatype()));
        return if theirs == ours { Ok(()) } else { Err(format!("theirs {theirs:?}, ours {ours:?}")) };
    }
    let map = case.typemap();
    let origin = (-map.span().start).max(0) as usize;
    let mut typed = vec![0; origin + map.span().end.max(0) as usize];
    case.rng().fill(&mut typed);
    let datatype = case.datatype();
    let items = datatype.items(case.count).origin(origin).allow_misaligned();
    let (request, items) = match question {
        Question::External32 => ("external32", items.external32()),
        _ => ("pack", items),
    };
    if question == Question::External32 {
        shrink_to_fit(&map, &mut typed, origin);
    }
    let ours = items.pack_to_vec(&typed).map_err(|e| e.to_string())?;
    let theirs = peer.packed(request, case, &typed, origin).map_err(|e| e.to_string())?;
    match (0..ours.len().max(theirs.len())).find(|&i| ours.get(i) != theirs.get(i)) {
        None => Ok(()),
        Some(i) => {
            Err(format!("byte {i} of {}: theirs {:?}, ours {:?}", ours.len(), theirs.get(i), ours.get(i)))
        }
    }
}

/// Clears the high bits of the numbers that external32 stores in fewer bytes.
fn shrink_to_fit(map: &Typemap, typed: &mut [u8], origin: usize) {
    for Entry { element, offset } in map.scalars() {
        let kept = match element {
            Element::Long | Element::ULong => 3,
            Element::WChar => 2,
            _ => continue,
        };
        let number = &mut typed[(origin as i64 + offset) as usize..][..map.abi.size_of(element)];
        let high = if cfg!(target_endian = "big") { 0..number.len() - kept } else { kept..number.len() };
        number[high].fill(0);
    }
}
