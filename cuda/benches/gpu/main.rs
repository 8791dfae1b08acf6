//! Times transfers within a GPU, beside a plain copy of as many bytes and beside Yaksa. See `benches/README.md`.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/gpu/machine.rs"]
mod machine;
mod yaksa;

use std::ffi::c_void;
use std::time::{Duration, Instant};

use dtpack::{Datatype, Direction, Op};
use dtpack_bench::markdown::{figure, mean, print_table};
use dtpack_bench::{Buffer, DEFAULT_SEED, Size, catalogue};
use dtpack_cuda::Stream;
use machine::{Memory, Place, cuda, new_stream, on_gpu};
use yaksa::Yaksa;

const SAMPLES: usize = 5;
const SAMPLE: Duration = Duration::from_millis(2);

/// Yaksa launches a kernel for each field of each struct, so it is given at most so many of those.
const MOST_LAUNCHES: usize = 100_000;

struct Bench {
    stream: Stream,
    raw_stream: *mut c_void,
    yaksa: Option<Yaksa>,
}

/// Microseconds for a pack and for an unpack, and what they are compared with.
struct Times {
    name: String,
    bytes: usize,
    mean_run: usize,
    ours: [f64; 2],
    copy: f64,
    sum: Option<f64>,
    yaksa: Option<[f64; 2]>,
}

impl Bench {
    /// The best mean of calls that follow each other on the stream, so it includes the host's time where that is longer.
    fn microseconds(&self, call: impl Fn()) -> f64 {
        let sample = |calls: u32| {
            let start = Instant::now();
            (0..calls).for_each(|_| call());
            cuda!(cuStreamSynchronize(self.raw_stream => *mut c_void));
            start.elapsed() / calls
        };
        sample(1);
        let once = sample(1);
        let calls = (SAMPLE.as_nanos() / once.as_nanos().max(1)) as u32;
        let samples = (0..if once > 20 * SAMPLE { 0 } else { SAMPLES }).map(|_| sample(calls.max(1)));
        samples.fold(once, Duration::min).as_secs_f64() * 1e6
    }

    fn time(&self, name: String, datatype: &Datatype, count: usize) -> Times {
        let items = datatype.items(count).allow_misaligned();
        let (bytes, runs) = (items.packed_size().unwrap(), items.segment_count().unwrap());
        let span =
            (datatype.true_lb() + datatype.true_extent() + (count as i64 - 1) * datatype.extent()) as usize;
        let noise = Buffer::noise(span, 0);
        let typed = Memory::holding(Place::Gpu(0), 0, &noise);
        let [packed, other] = [(); 2].map(|()| Memory::new(Place::Gpu(0), 0, bytes));
        let (buffers, expected) = ([typed.at(0), packed.at(0)], items.pack_to_vec(&noise[..]).unwrap());
        let is_right = |pack: &dyn Fn()| {
            let mut found = vec![0; bytes];
            packed.write(0, &found);
            pack();
            cuda!(cuStreamSynchronize(self.raw_stream => *mut c_void));
            packed.read(0, &mut found);
            found == expected
        };
        // SAFETY: both buffers have these bytes, and outlive the waits.
        let ours = |items: &dtpack::Items, direction| unsafe {
            let _running = match direction {
                Direction::Pack => self.stream.pack(items, buffers[0], 0, buffers[1], bytes),
                Direction::Unpack => self.stream.unpack(items, buffers[1], bytes, buffers[0], 0),
            }
            .unwrap();
        };
        let directions = [Direction::Pack, Direction::Unpack];
        let own_times = directions.map(|direction| self.microseconds(|| ours(&items, direction)));
        assert!(is_right(&|| ours(&items, Direction::Pack)), "{name} is packed wrongly");
        let has_structs = datatype.to_string().contains("struct");
        let yaksa = self.yaksa.as_ref().filter(|_| !has_structs || runs <= MOST_LAUNCHES).and_then(|yaksa| {
            let handle = yaksa.build(datatype)?;
            let theirs =
                |direction| yaksa.transfer(direction, (count, handle), buffers, bytes, self.raw_stream);
            // Each of its threads scans a list of unequal blocks, which would take minutes.
            (!name.contains("runs@24")).then_some(())?;
            is_right(&|| theirs(Direction::Pack))
                .then(|| directions.map(|direction| self.microseconds(|| theirs(direction))))
        });
        let copy = self.microseconds(|| {
            cuda!(cuMemcpyAsync(other.at(0) => *mut u8, buffers[1] => *mut u8, bytes => usize, self.raw_stream => *mut c_void))
        });
        let has_sums = datatype.supports(Op::Sum)
            && datatype.elements().all(|element| element != dtpack::Element::LongDouble);
        let sum = has_sums.then(|| self.microseconds(|| ours(&items.reduce(Op::Sum), Direction::Unpack)));
        Times { name, bytes, mean_run: bytes / runs, ours: own_times, copy, sum, yaksa }
    }
}

fn print(all: &[Times]) {
    let header = [
        "Layout",
        "Mean run",
        "Pack (µs)",
        "Unpack (µs)",
        "Sum (µs)",
        "GB/s",
        "Pack, of a copy",
        "Unpack, of a copy",
        "Pack, over Yaksa",
        "Unpack, over Yaksa",
    ];
    let or_blank = |value: Option<f64>| value.map_or_else(String::new, figure);
    print_table(
        &header,
        all.iter().map(|times| {
            let own = [
                Some(times.ours[0]),
                Some(times.ours[1]),
                times.sum,
                Some(times.bytes as f64 / times.ours[0] / 1e3),
            ];
            let of_copy = times.ours.map(|ours| Some(times.copy / ours));
            let over_yaksa = [0, 1].map(|side| times.yaksa.map(|theirs| theirs[side] / times.ours[side]));
            let figures = own.into_iter().chain(of_copy).chain(over_yaksa).map(or_blank);
            [times.name.clone(), times.mean_run.to_string()].into_iter().chain(figures).collect()
        }),
    );
    let family = |times: &Times| times.name.split('/').next().unwrap().to_owned();
    let mut families: Vec<_> = all.iter().filter(|times| times.yaksa.is_some()).map(family).collect();
    families.dedup();
    print_table(
        &["Family", "Over Yaksa", "Worst"],
        families.into_iter().map(Some).chain([None]).map(|wanted| {
            let ratios = || {
                let members =
                    all.iter().filter(|times| wanted.as_ref().is_none_or(|wanted| family(times) == *wanted));
                members
                    .filter_map(|times| {
                        times.yaksa.map(|theirs| [0, 1].map(|side| theirs[side] / times.ours[side]))
                    })
                    .flatten()
            };
            vec![
                wanted.clone().unwrap_or("all".into()),
                figure(mean(ratios())),
                figure(ratios().fold(f64::NAN, f64::min)),
            ]
        }),
    );
}

fn main() {
    assert!(machine::is_real(), "this needs a GPU; set DTPACK_TEST_GPU=1");
    let filters: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let is_wanted = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    let (stream, raw_stream) = new_stream();
    on_gpu(0, || {
        let bench = Bench {
            stream,
            raw_stream,
            yaksa: std::env::var_os("DTPACK_YAKSA").map(|path| Yaksa::load(&path)),
        };
        let mut all = Vec::new();
        for entry in catalogue().filter(|entry| entry.size != Size::Small && is_wanted(&entry.name)) {
            let layout = entry.build(DEFAULT_SEED);
            all.push(bench.time(entry.name, &layout.datatype, layout.count));
        }
        // Rows that are half of their pitch, in the GPU's cache and far out of it.
        let bench = Bench { yaksa: None, ..bench };
        for (run, megabytes) in [16, 256]
            .into_iter()
            .flat_map(|size| [32, 33, 36, 40, 64, 72, 128, 250, 1000, 4097].map(|run| (run, size)))
        {
            let name = format!("rows/{run}@{megabytes}M");
            let rows =
                Datatype::vector((megabytes << 20) / run, run, 2 * run, &Datatype::of::<u8>()).unwrap();
            all.extend(is_wanted(&name).then(|| bench.time(name, &rows, 1)));
        }
        print(&all);
    });
}
