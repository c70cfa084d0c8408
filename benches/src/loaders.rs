//! The whole job in each loader: from a path to one interleaved vertex buffer and one index
//! buffer. Results are leaked, because freeing is not part of the job.

use crate::weld::{Buffers, Lists};
use gltfpack_sys as _;
use std::ffi::{CString, c_char};
use std::fs::File;
use std::hint::black_box;
use std::io::Read;
use std::mem::ManuallyDrop;
use std::path::Path;

pub const MESHBUF: &str = "meshbuf";
pub const MESHBUF_ALONE: &str = "meshbuf, 1 thread";
pub const FAST_OBJ: &str = "fast_obj";

/// Returns the numbers of vertices and triangles.
type Job = fn(&str) -> (usize, usize);

pub const ALL: [(&str, Job); 7] = [
    (MESHBUF, |path| meshbuf(path, 0, meshbuf::TextureMode::Decode)),
    (MESHBUF_ALONE, |path| meshbuf(path, 1, meshbuf::TextureMode::Decode)),
    (FAST_OBJ, fast_obj),
    ("ufbx", ufbx),
    ("tobj", tobj),
    ("tinyobjloader", tinyobjloader),
    ("assimp", assimp),
];

pub const MESHBUF_SCENE: &str = "meshbuf, no images";

pub const MESHBUF_KEPT: &str = "meshbuf, scene kept";

pub const FLOOR: &str = "floor";

pub const OTHERS: [(&str, Job); 3] = [
    (FLOOR, floor),
    (MESHBUF_SCENE, |path| meshbuf(path, 0, meshbuf::TextureMode::Skip)),
    (MESHBUF_KEPT, |path| {
        let model = crate::scenes::load_kept(path.as_ref());
        (model.count(meshbuf::Primitive::Triangles), model.vertex_count())
    }),
];

/// What any loader must do on one thread: read the file, look at it, and fill new memory with the
/// result, whose size is written beside the file.
fn floor(path: &str) -> (usize, usize) {
    let (mut file, mut block) = (File::open(path).expect("no file"), vec![0; 1 << 16]);
    let mut lines = 0;
    while let count @ 1.. = file.read(&mut block).expect("no file") {
        let chunks = block[..count].chunks(128);
        lines += chunks
            .map(|it| it.iter().map(|&it| u8::from(it == b'\n')).sum::<u8>() as usize)
            .sum::<usize>();
    }
    let bytes = std::fs::read_to_string(format!("{path}.size"))
        .ok()
        .and_then(|it| it.parse().ok())
        .expect("no size");
    (black_box(lines), keep(vec![1u8; bytes]).len())
}

fn keep<T>(value: T) -> ManuallyDrop<T> {
    ManuallyDrop::new(black_box(value))
}

fn counts(buffers: Buffers) -> (usize, usize) {
    let buffers = keep(buffers);
    (buffers.vertex_count, buffers.indices.len() / 3)
}

fn meshbuf(path: &str, threads: u32, textures: meshbuf::TextureMode) -> (usize, usize) {
    let mut options = meshbuf::LoadOptions::default();
    (options.threads, options.textures) = (threads, textures);
    let model = keep(meshbuf::Model::load(path, &options).expect("meshbuf failed"));
    (model.vertex_count(), model.count(meshbuf::Primitive::Triangles))
}

#[repr(C)]
struct CountFirst<T>(u32, *const T);

/// The start of fast_obj's result. Entry 0 of each of the first three lists is a dummy.
#[repr(C)]
struct FastObjMesh {
    positions: CountFirst<[f32; 3]>,
    texcoords: CountFirst<[f32; 2]>,
    normals: CountFirst<[f32; 3]>,
    colors: CountFirst<[f32; 3]>,
    sizes: CountFirst<u32>,
    face_materials: *const u32,
    face_lines: *const u8,
    corners: CountFirst<[u32; 3]>,
}

#[repr(C)]
struct CountLast<T>(*const T, usize);

#[repr(C)]
struct TinyShape {
    positions: CountLast<f32>,
    texcoords: CountLast<f32>,
    normals: CountLast<f32>,
    /// Position, normal, texture coordinate.
    corners: CountLast<[u32; 3]>,
    sizes: CountLast<u8>,
}

unsafe extern "C" {
    fn fast_obj_read(path: *const c_char) -> Option<&'static FastObjMesh>;
    fn tinyobjLoad(path: *const c_char, count: &mut usize) -> *const TinyShape;
    fn assimpLoad(path: *const c_char, vertex_count: &mut usize) -> usize;
}

impl<T> CountLast<T> {
    fn get(&self) -> &'static [T] {
        // SAFETY: only the peers make these, from arrays that they never free.
        if self.1 == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0, self.1) } }
    }
}

impl<T> CountFirst<T> {
    fn get(&self) -> &'static [T] {
        CountLast(self.1, self.0 as usize).get()
    }
}

pub fn c_path(path: impl AsRef<Path>) -> CString {
    CString::new(path.as_ref().as_os_str().as_encoded_bytes()).expect("the path has a NUL")
}

fn fast_obj(path: &str) -> (usize, usize) {
    // SAFETY: the path is a C string, and the struct matches the start of fast_obj 1.3's.
    let mesh = unsafe { fast_obj_read(c_path(path).as_ptr()) }.expect("fast_obj failed");
    let lists = Lists {
        positions: mesh.positions.get()[1..].as_flattened(),
        texcoords: mesh.texcoords.get()[1..].as_flattened(),
        normals: mesh.normals.get()[1..].as_flattened(),
    };
    let sizes = mesh.sizes.get().iter().map(|&size| size as usize);
    let corners = mesh.corners.get().iter().map(|corner| corner.map(|index| index.wrapping_sub(1)));
    let mut buffers = Buffers::default();
    buffers.add(&lists, sizes, corners);
    counts(buffers)
}

fn tinyobjloader(path: &str) -> (usize, usize) {
    let mut count = 0;
    // SAFETY: the path is a C string, and `TinyShape` matches `Shape` in peers.cpp.
    let shapes = CountLast(unsafe { tinyobjLoad(c_path(path).as_ptr(), &mut count) }, count).get();
    let first = shapes.first().expect("tinyobjloader failed");
    let lists = Lists {
        positions: first.positions.get(),
        texcoords: first.texcoords.get(),
        normals: first.normals.get(),
    };
    let sizes = shapes.iter().flat_map(|shape| shape.sizes.get()).map(|&size| size.into());
    let corners = shapes.iter().flat_map(|shape| shape.corners.get());
    let mut buffers = Buffers::default();
    buffers.add(
        &lists,
        sizes,
        corners.map(|&[position, normal, texcoord]| [position, texcoord, normal]),
    );
    counts(buffers)
}

fn assimp(path: &str) -> (usize, usize) {
    let mut vertices = 0;
    // SAFETY: the path is a C string.
    let triangles = unsafe { assimpLoad(c_path(path).as_ptr(), &mut vertices) };
    (vertices, triangles)
}

fn ufbx(path: &str) -> (usize, usize) {
    let options = ufbx::LoadOpts {
        load_external_files: true,
        ignore_missing_external_files: true,
        ..Default::default()
    };
    let scene = keep(ufbx::load_file(path, options).expect("ufbx failed"));
    let mut buffers = Buffers::default();
    for mesh in &scene.meshes {
        let (position, texcoord, normal) =
            (&mesh.vertex_position, &mesh.vertex_uv, &mesh.vertex_normal);
        let narrow = |values: &[ufbx::Vec3]| -> Vec<f32> {
            values.iter().flat_map(|it| [it.x as f32, it.y as f32, it.z as f32]).collect()
        };
        let texcoords: Vec<f32> =
            texcoord.values.iter().flat_map(|it| [it.x as f32, it.y as f32]).collect();
        let (positions, normals) = (narrow(&position.values), narrow(&normal.values));
        let indices: [&[u32]; 3] = [&position.indices, &texcoord.indices, &normal.indices];
        buffers.add(
            &Lists { positions: &positions, texcoords: &texcoords, normals: &normals },
            mesh.faces.iter().map(|face| face.num_indices as usize),
            (0..mesh.num_indices).map(|at| indices.map(|list| list.get(at).copied().unwrap_or(0))),
        );
    }
    counts(buffers)
}

/// tobj triangulates and welds by itself, so only the interleaving is left.
fn tobj(path: &str) -> (usize, usize) {
    let loaded = keep(tobj::load_obj(path, &tobj::GPU_LOAD_OPTIONS).expect("tobj failed"));
    let meshes = || loaded.0.iter().map(|model| &model.mesh);
    let mut buffers = Buffers::default();
    buffers.indices.reserve(meshes().map(|mesh| mesh.indices.len()).sum());
    buffers.vertices.reserve(meshes().map(|mesh| 3 * mesh.positions.len()).sum());
    for mesh in meshes() {
        let base = buffers.vertex_count as u32;
        buffers.indices.extend(mesh.indices.iter().map(|index| base + index));
        for at in 0..mesh.positions.len() / 3 {
            for (list, size) in [(&mesh.positions, 3), (&mesh.texcoords, 2), (&mesh.normals, 3)] {
                buffers
                    .vertices
                    .extend_from_slice(list.get(size * at..size * (at + 1)).unwrap_or(&[]));
            }
        }
        buffers.vertex_count += mesh.positions.len() / 3;
    }
    counts(buffers)
}
