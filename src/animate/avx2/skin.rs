//! Skinning, eight vertices at a time.

use super::is_present;

use crate::animate::morphing::{ActiveShapes, GROUP, Morpher};
use crate::animate::targets::{SkinTargets, Strided};
use crate::model::{BATCH_MIXES, Batch, LANES, Mix, Morphs, Skin, SkinVertex};
use bytemuck::cast;
use glam::{Mat4, Vec4};
use std::arch::x86_64::*;
use std::ops::Range;

/// The four columns of a blended matrix, each beside that of its cofactors.
type Entry = [[__m128; 2]; 4];
type Table = [Entry; BATCH_MIXES];
/// Vector n is in half n / 4 of row n % 4.
type Rows = [[__m128; 2]; 4];

/// Keeps wide loads within a cache line.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(align(64))]
struct Scratch(Table, [Rows; GROUP / LANES]);

/// The parts of a pose that move its vertices.
pub(in crate::animate) struct Deformation<'a> {
    pub(in crate::animate) palette: &'a [Mat4],
    pub(in crate::animate) morphs: &'a Morphs,
    pub(in crate::animate) shapes: &'a ActiveShapes,
    pub(in crate::animate) skins_normals_directly: bool,
}

/// Skins all vertices. Returns false, having done nothing, if the processor lacks the instructions.
pub(in crate::animate) fn skin(pose: &Deformation, skin: &Skin, targets: &SkinTargets) -> bool {
    if !is_present() {
        return false;
    }
    // SAFETY: the function needs only AVX2 and FMA, which the processor was just found to have.
    unsafe { skin_batches(pose, skin, targets) };
    true
}

/// Every step is a short loop of its own: one long one would wait on its own results.
#[target_feature(enable = "avx2,fma")]
fn skin_batches(pose: &Deformation, skin: &Skin, targets: &SkinTargets) {
    let mut morpher = Morpher::new(skin, pose.morphs, pose.shapes, targets.tangents.is_some());
    let Scratch(table, rows) = &mut bytemuck::Zeroable::zeroed();
    for batch in &skin.batches {
        blend(pose.palette, &skin.mixes[batch.mixes.clone()], batch, table);
        if targets.normals.is_some() {
            add_cofactors(&mut table[..batch.mixes.len()], pose.skins_normals_directly);
        }
        for first in batch.vertices.clone().step_by(GROUP) {
            let range = first..batch.vertices.end.min(first + GROUP);
            let (group, count) =
                (morpher.group(range.clone()), range.end.min(skin.vertex_count) - first);
            let (numbers, rows) =
                (&skin.mix_numbers[range.clone()], &mut rows[..range.len() / LANES]);
            let positions = targets.positions.map(|target| target.starting_at(first));
            transform_vertices(table, numbers, group.vertices, positions, count, rows);
            if let Some(target) = targets.normals {
                write_units::<3>(rows, target.starting_at(first), count);
            }
            if let Some(target) = targets.tangents {
                transform_tangents(table, numbers, group.tangents, rows);
                write_units::<4>(rows, target.starting_at(first), count);
            }
        }
    }
}

#[inline(never)]
#[target_feature(enable = "avx2,fma")]
fn blend(palette: &[Mat4], mixes: &[Mix], batch: &Batch, table: &mut Table) {
    let add = |sum: [__m256; 2], joint: u16, weight: f32| {
        let (halves, weight): ([__m256; 2], _) =
            (cast(palette[usize::from(joint)]), _mm256_set1_ps(weight));
        [_mm256_fmadd_ps(halves[0], weight, sum[0]), _mm256_fmadd_ps(halves[1], weight, sum[1])]
    };
    for (entry, Mix { joints, weights }) in table.iter_mut().zip(mixes) {
        let add = |sum, slot: usize| add(sum, joints[slot], weights[slot]);
        let mut sum = add(add([_mm256_setzero_ps(); 2], 0), 1);
        if weights[2].to_bits() != 0 {
            sum = add(add(sum, 2), 3);
        }
        [entry[0][0], entry[1][0], entry[2][0], entry[3][0]] = cast::<_, [__m128; 4]>(sum);
    }
    for (number, more) in &batch.further {
        let part: [__m128; 4] = cast(palette[usize::from(more.joint)] * more.weight);
        for (column, part) in table[usize::from(*number)].iter_mut().zip(part) {
            column[0] = _mm_add_ps(column[0], part);
        }
    }
}

#[inline(never)]
#[target_feature(enable = "avx2,fma")]
fn add_cofactors(entries: &mut [Entry], is_direct: bool) {
    if is_direct {
        return entries
            .iter_mut()
            .flat_map(|entry| &mut entry[..3])
            .for_each(|column| column[1] = column[0]);
    }
    let yzx = |vector| _mm_permute_ps::<0b11_00_10_01>(vector);
    let cross = |a, b| yzx(_mm_fmsub_ps(a, yzx(b), _mm_mul_ps(yzx(a), b)));
    for [x, y, z, _] in entries {
        [x[1], y[1], z[1]] = [cross(y[0], z[0]), cross(z[0], x[0]), cross(x[0], y[0])];
    }
}

/// Writes the positions, and leaves the normals in `rows`.
#[inline(never)]
#[target_feature(enable = "avx2,fma")]
fn transform_vertices(
    table: &Table,
    numbers: &[u8],
    vertices: &[SkinVertex],
    target: Option<Strided>,
    count: usize,
    rows: &mut [Rows],
) {
    let (splats, numbers, vertices) =
        (Splats::new(), numbers.as_chunks::<LANES>().0, vertices.as_chunks::<LANES>().0);
    for (at, ((numbers, vertices), rows)) in numbers.iter().zip(vertices).zip(rows).enumerate() {
        // SAFETY: `Skin::new` numbers the mixes of each batch from 0, pads with 0, and starts a new
        // batch before one has more mixes than the table has entries.
        let entry = |lane: usize| unsafe { table.get_unchecked(usize::from(numbers[lane])) };
        let (word, mut posed) = (u64::from_ne_bytes(*numbers), [_mm256_setzero_ps(); LANES]);
        // Loads are the limit, and neighbours often need the same ones.
        if word == word.rotate_left(8) {
            let entry = entry(0);
            (0..LANES).for_each(|lane| {
                posed[lane] = splats.transform(entry, cast(vertices[lane]), cast(entry[3]))
            });
        } else {
            (0..LANES).for_each(|lane| {
                posed[lane] =
                    splats.transform(entry(lane), cast(vertices[lane]), cast(entry(lane)[3]))
            });
        }
        let mut positions = [_mm256_setzero_ps(); 4];
        for row in 0..4 {
            positions[row] = _mm256_permute2f128_ps::<0x20>(posed[row], posed[row + 4]);
            rows[row] = cast(_mm256_permute2f128_ps::<0x31>(posed[row], posed[row + 4]));
        }
        if let Some(target) = target {
            write::<3>(target, at * LANES, count, positions);
        }
    }
}

#[inline(never)]
#[target_feature(enable = "avx2,fma")]
fn transform_tangents(table: &Table, numbers: &[u8], tangents: &[Vec4], rows: &mut [Rows]) {
    let splats = Splats::new();
    for (at, (&number, &tangent)) in numbers.iter().zip(tangents).enumerate() {
        let wide = _mm256_zextps128_ps256(cast(tangent));
        let posed = splats.transform(&table[usize::from(number)], wide, _mm256_setzero_ps());
        rows[at / LANES][at % 4][at / 4 % 2] =
            _mm_blend_ps::<8>(_mm256_castps256_ps128(posed), cast(tangent));
    }
}

/// Byte shuffles that fill each half of a vector with its x, y or z. The compiler would turn
/// constant ones into three loads instead of one, and loads are the limit here.
#[derive(Clone, Copy)]
struct Splats([__m256i; 3]);

impl Splats {
    fn new() -> Self {
        Self(std::hint::black_box(cast([[0x0302_0100u32; 8], [0x0706_0504; 8], [0x0B0A_0908; 8]])))
    }

    #[inline]
    #[target_feature(enable = "avx2,fma")]
    fn transform(self, columns: &Entry, vectors: __m256, mut sum: __m256) -> __m256 {
        for (&column, splat) in columns.iter().zip(self.0) {
            sum =
                _mm256_fmadd_ps(cast(column), cast(_mm256_shuffle_epi8(cast(vectors), splat)), sum);
        }
        sum
    }
}

/// Normalises x, y and z, and writes the first `count` vectors.
#[inline(never)]
#[target_feature(enable = "avx2,fma")]
fn write_units<const N: usize>(rows: &[Rows], target: Strided, count: usize) {
    let mut factors = [_mm256_setzero_ps(); GROUP / LANES];
    for (factor, &rows) in factors.iter_mut().zip(rows) {
        let [a, b, c, d]: [__m256; 4] = cast(rows);
        let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
        let (x, y) = (_mm256_shuffle_ps::<0x44>(low, high), _mm256_shuffle_ps::<0xEE>(low, high));
        let z = _mm256_shuffle_ps::<0x44>(_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
        // The small term keeps a vector of length 0 at 0.
        let squares = _mm256_fmadd_ps(
            x,
            x,
            _mm256_fmadd_ps(y, y, _mm256_fmadd_ps(z, z, _mm256_set1_ps(1e-36))),
        );
        *factor = _mm256_div_ps(_mm256_set1_ps(1.0), _mm256_sqrt_ps(squares));
    }
    for (at, (&rows, &factors)) in rows.iter().zip(&factors).enumerate() {
        let [a, b, c, d]: [__m256; 4] = cast(rows);
        let scaled = |row, factors| {
            let unit = _mm256_mul_ps(row, factors);
            if N == 4 { _mm256_blend_ps::<0x88>(unit, row) } else { unit }
        };
        let units = [
            scaled(a, _mm256_permute_ps::<0x00>(factors)),
            scaled(b, _mm256_permute_ps::<0x55>(factors)),
            scaled(c, _mm256_permute_ps::<0xAA>(factors)),
            scaled(d, _mm256_permute_ps::<0xFF>(factors)),
        ];
        write::<N>(target, at * LANES, count, units);
    }
}

/// Writes the first `N` floats of each vector, to those vertices from `first` on that are below
/// `count`.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn write<const N: usize>(target: Strided, first: usize, count: usize, rows: [__m256; 4]) {
    let vector = |lane: usize| cast::<_, Rows>(rows)[lane % 4][lane / 4];
    if count - first < LANES {
        std::hint::cold_path();
        let [a, b, c, d] = rows;
        return write_some::<N>(target, first..count, cast([a, b, c, d]));
    }
    let cells = &target.floats[first * target.stride..][..(LANES - 1) * target.stride + N];
    let start = cells.as_ptr().cast::<f32>().cast_mut();
    if N == 3 && target.stride == 3 {
        let [a, b, c, d] = rows;
        let head = _mm256_blend_ps::<0x88>(a, _mm256_permute_ps::<0>(b));
        let middle = _mm256_shuffle_ps::<0b01_00_10_01>(b, c);
        let tail = _mm256_blend_ps::<0x11>(
            _mm256_permute_ps::<0b10_01_00_00>(d),
            _mm256_permute_ps::<2>(c),
        );
        let packed = [
            _mm256_permute2f128_ps::<0x20>(head, middle),
            _mm256_blend_ps::<0xF0>(tail, head),
            _mm256_permute2f128_ps::<0x31>(middle, tail),
        ];
        // SAFETY: at a stride of 3, `cells` is exactly the 24 floats that are written, and cells
        // may be written through a shared borrow.
        return unsafe { start.cast::<[__m256; 3]>().write_unaligned(packed) };
    }
    for lane in 0..LANES {
        let from = vector(lane);
        // SAFETY: `cells` reaches to the last lane's `N` floats, and cells may be written through a
        // shared borrow. `from` is a local of four floats, and `N` is 3 or 4.
        unsafe {
            start.add(lane * target.stride).copy_from_nonoverlapping((&raw const from).cast(), N)
        }
    }
}

#[inline(never)]
fn write_some<const N: usize>(target: Strided, vertices: Range<usize>, rows: [[[f32; 4]; 2]; 4]) {
    for (lane, vertex) in vertices.enumerate() {
        target.set::<N>(vertex, std::array::from_fn(|at| rows[lane % 4][lane / 4][at]));
    }
}
