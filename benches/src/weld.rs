//! The rest of the job, for peers that only parse: fans, one vertex for each distinct corner, and
//! every index checked. It uses the same fast method as meshbuf, so as not to flatter meshbuf.

pub struct Lists<'a> {
    pub positions: &'a [f32],
    pub texcoords: &'a [f32],
    pub normals: &'a [f32],
}

#[derive(Default)]
pub struct Buffers {
    pub vertices: Vec<f32>,
    pub indices: Vec<u32>,
    pub vertex_count: usize,
}

impl Buffers {
    /// Corners are position, texture coordinate and normal indices into `lists`.
    pub fn add(
        &mut self,
        lists: &Lists,
        sizes: impl Iterator<Item = usize> + Clone,
        mut corners: impl Iterator<Item = [u32; 3]>,
    ) {
        let positions = lists.positions.len() / 3;
        let only_positions = lists.texcoords.is_empty() && lists.normals.is_empty();
        let base = self.vertex_count as u32;
        self.indices.reserve(sizes.clone().map(|size| 3 * (size - 2)).sum());
        let (mut heads, mut chain) = (Vec::new(), Vec::<[u32; 3]>::new());
        if !only_positions {
            heads = vec![0; positions];
            chain.reserve(2 * positions);
            self.vertices.reserve(16 * positions);
        }
        let mut next_vertex = || {
            let [position, texcoord, normal] = corners.next().expect("a corner is missing");
            let at = position as usize;
            if only_positions {
                assert!(at < positions, "an index is out of range");
                return position;
            }
            let mut link = heads[at];
            while link != 0 {
                let [held_texcoord, held_normal, next] = chain[link as usize - 1];
                if (held_texcoord, held_normal) == (texcoord, normal) {
                    return link - 1;
                }
                link = next;
            }
            chain.push([texcoord, normal, heads[at]]);
            heads[at] = chain.len() as u32;
            self.vertices.extend_from_slice(&lists.positions[3 * at..][..3]);
            if !lists.texcoords.is_empty() {
                self.vertices.extend_from_slice(entry::<2>(lists.texcoords, texcoord));
            }
            if !lists.normals.is_empty() {
                self.vertices.extend_from_slice(entry::<3>(lists.normals, normal));
            }
            heads[at] - 1
        };
        for size in sizes {
            let (first, mut previous) = (base + next_vertex(), base + next_vertex());
            for _ in 2..size {
                let current = base + next_vertex();
                self.indices.extend_from_slice(&[first, previous, current]);
                previous = current;
            }
        }
        self.vertex_count += if only_positions { positions } else { chain.len() };
    }
}

/// Zeros for a corner that has no index.
fn entry<const N: usize>(list: &[f32], index: u32) -> &[f32; N] {
    if index == u32::MAX { &[0.0; N] } else { &list.as_chunks().0[index as usize] }
}
