//! Seeded property tests: every way through the parser gives the same bytes, and exact floats.

use super::block::{BLOCK_BYTES, BlockReader};
use super::scan::Engine;
use crate::base::error::Result;
use crate::formats::LoadOptions;
use crate::formats::job::Job;
use crate::model::{AttributeId, Model};
use std::fmt::Write;

struct Random(u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 ^ self.0 >> 29).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 16
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.below(options.len())]
    }

    fn digits(&mut self, most: usize) -> String {
        (0..self.below(most + 1)).map(|_| char::from(b'0' + self.below(10) as u8)).collect()
    }

    /// Any finite spelling, with many on or beside the boundary between two floats.
    fn number(&mut self) -> String {
        let sign = self.pick(&["", "", "-", "-", "+"]);
        let float = f32::from_bits(0x3000_0000 + self.below(0x2000_0000) as u32);
        let boundary = f64::from(float).midpoint(float.next_up().into());
        let text = match self.below(8) {
            0 | 1 => format!("{}.{:06}", self.below(2000), self.below(1_000_000)),
            2 => {
                format!("{}.{}e{:+03}", self.below(10), self.digits(14), self.below(90) as i32 - 55)
            }
            3 => format!("{}.{}", self.digits(9), self.digits(9)),
            4 => format!("{}{}", self.digits(18), self.pick(&["0", "1E5", "2e-003", "3."])),
            5 => format!("{boundary:.*}", self.below(30)),
            6 => {
                let text = format!("{boundary:.*e}", 8 + self.below(7));
                let (digits, power) = text.split_once('e').unwrap();
                format!("{digits}e{:+03}", power.parse::<i32>().unwrap())
            }
            _ => (16_777_217 + 2 * self.below(1000)).to_string(),
        };
        format!("{sign}{}", if text == "." { "0" } else { &text })
    }
}

fn load(text: &[u8], engine: Engine, threads: usize, block_bytes: usize) -> Result<Model> {
    let options = LoadOptions::default();
    let mut job = Job::new(&options, crate::source::Root::None, b"test.obj");
    let mut stream = text;
    let blocks = BlockReader::new(&mut stream, block_bytes);
    let mut model = super::read_blocks(blocks, text.len(), engine, threads, &mut job)?;
    model.check().unwrap();
    model.origin.warnings = job.warnings.into_list();
    Ok(model)
}

/// Returns whether the text loads.
fn assert_all_paths_agree(text: &[u8], seed: u64) -> bool {
    let outcome = |engine, threads, block_bytes| {
        load(text, engine, threads, block_bytes).map(|model| {
            let buffers = (model.vertex_bytes().to_vec(), model.index_bytes().to_vec());
            (buffers, model.layout().clone(), model.geometry.meshes, model.origin.warnings)
        })
    };
    let expected = outcome(Engine::StatementsOnly, 1, BLOCK_BYTES);
    for path @ (engine, threads, block_bytes) in [
        (Engine::Best, 1, BLOCK_BYTES),
        (Engine::Portable, 1, BLOCK_BYTES),
        (Engine::Best, 4, 3000),
        (Engine::Portable, 3, 257),
        (Engine::Best, 1, 16),
    ] {
        assert!(outcome(engine, threads, block_bytes) == expected, "seed {seed}, {path:?}");
    }
    expected.is_ok()
}

/// A valid file, in which about one line in `tidiness` has some irregularity.
fn random_file(random: &mut Random, lines: usize, tidiness: usize) -> String {
    const ODD_LINES: [&str; 13] = [
        "g a",
        "g b",
        "o x y",
        "usemtl m",
        "usemtl n",
        "s 1",
        "s off",
        "",
        "# note \\",
        "what 1",
        "l 1 2 -1",
        "p 2",
        "f 3 1",
    ];
    let (line_end, forms) =
        (random.pick(&["\n", "\r\n", "\r", " \r\n", " \n"]), 1 + random.below(5));
    let mut text = String::from("v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvn 0 0 1\nf 1 2 3\n");
    let mut counts = [3, 1, 1];
    for _ in 0..lines {
        let odd = random.below(tidiness) == 0;
        let mut words = Vec::new();
        match random.below(7) {
            list @ 0..3 => {
                words.push(["v", "vt", "vn"][list].to_owned());
                let extra = if list < 2 && random.below(9) == 0 { [3, 1][list] } else { 0 };
                words.extend((0..[3, 2, 3][list] + extra).map(|_| random.number()));
                if odd && random.below(3) == 0 {
                    words[1..].fill(random.pick(&["0", "-0.0", "nan", "1e39", "1,5"]).into());
                }
                counts[list] += 1;
            }
            3 if odd => words.push(random.pick(&ODD_LINES).into()),
            _ => {
                words.push("f".into());
                let form = random.below(forms);
                for _ in 0..[3, 3, 4, 4, 7][random.below(5)] {
                    let [v, vt, vn] = counts.map(|count| match random.below(count) + 1 {
                        _ if odd && random.below(4) == 0 => (count + 1).to_string(),
                        index if random.below(2) == 0 => format!("-{index}"),
                        index => format!("{index:0width$}", width = random.below(10)),
                    });
                    words.push(match if odd { random.below(forms) } else { form } {
                        0 => v,
                        1 => format!("{v}/{vt}/{vn}"),
                        2 => format!("{v}//{vn}"),
                        3 => format!("{v}/{vt}"),
                        _ => format!("{v}/{vt}/"),
                    });
                }
            }
        }
        let gap = if odd { random.pick(&["  ", "\t", " \\\n", " "]) } else { " " };
        let (first, rest) = (random.pick(&["", "", "", " "]), words.split_off(1));
        let _ = write!(text, "{}{first}", words[0]);
        rest.iter().for_each(|word| _ = write!(text, "{gap}{word}"));
        text += if odd { random.pick(&[" # c\n", "\t\n", "\r\n"]) } else { line_end };
    }
    text + "v 1 1 1"
}

#[test]
fn simd_portable_and_threaded_paths_give_identical_models() {
    for seed in 0..120 {
        let lines = if seed % 20 == 0 { 8000 } else { 300 };
        let text = random_file(&mut Random(seed), lines, [3, 30, 1_000_000][seed as usize % 3]);
        assert!(assert_all_paths_agree(text.as_bytes(), seed), "seed {seed} does not load");
    }
}

#[test]
fn the_paths_also_agree_on_damaged_text() {
    let mut loaded = 0;
    for seed in 0..3000 {
        let random = &mut Random(seed);
        let mut text = random_file(random, 12, 1000).into_bytes();
        let at = random.below(text.len());
        match random.below(8) {
            0 => text.truncate(at),
            _ => text[at] = b" \n\r\t/-+.e0,#\\\0\xFF:"[random.below(16)],
        }
        loaded += usize::from(assert_all_paths_agree(&text, seed));
    }
    assert!((300..2700).contains(&loaded), "{loaded} loaded, so one outcome is barely tested");
}

#[test]
fn a_changed_line_is_not_taken_for_the_shape_before_it() {
    let lines = [
        "v -1.25 20.5e+01 3.0e-07",
        "v 1 2 3 0.5 .25 1. ",
        "vt 0.12345678901234567890 -1e5",
        "vn 0 0.0 -1",
        "f 1 -2 03 1",
        "f 1/1/1 2//-1 3/1",
        "f 1/1/1 2/1/1 3/1/1 00000001/00000001/00000001 00000002/00000001/00000001 3/1/1",
        "f 1 2 3 1 2 3 1",
    ];
    for line in lines.map(|it| format!("{it}\r\n")) {
        let sound = format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvn 0 1 0\n{line}");
        for (at, &byte) in (0..line.len())
            .flat_map(|at| b"\0\t\n\r *+,-./029:eEtn\xB1".iter().map(move |it| (at, it)))
        {
            let mut text = format!("{sound}{line}f -1/-1/-1 1/1/1 2/1/1").into_bytes();
            text[sound.len() + at] = byte;
            assert_all_paths_agree(&text, at as u64);
        }
    }
}

#[test]
fn floats_equal_those_of_the_standard_library() {
    let random = &mut Random(7);
    let numbers: Vec<_> = (0..600_000).map(|_| random.number()).collect();
    let text: String = numbers.chunks(3).map(|it| format!("v {}\n", it.join(" "))).collect();
    for engine in [Engine::Best, Engine::Portable, Engine::StatementsOnly] {
        let model = load(text.as_bytes(), engine, 2, BLOCK_BYTES).unwrap();
        let positions = model.decode(AttributeId::POSITION).unwrap();
        assert_eq!(positions.len() * 3, numbers.len());
        for (parsed, written) in positions.flat_map(|[x, y, z, _]| [x, y, z]).zip(&numbers) {
            let expected: f32 = written.parse().unwrap();
            assert_eq!(parsed.to_bits(), expected.to_bits(), "{written} with {engine:?}");
        }
    }
}
