//! The FBX job with ufbx alone, in the way that its manual shows: triangulate each part, let ufbx
//! join equal corners, place the vertices, and bake every take.

use ufbx::{Mesh, MeshPart, Node, Vec3};

#[derive(Clone, Copy)]
#[repr(C)]
struct Vertex {
    position: [f32; 3],
    texcoord: [f32; 2],
    normal: [f32; 3],
    joints: [u8; 4],
    weights: [f32; 4],
    /// The file's control point, if it has more than four influences.
    crowded_point: u32,
}

#[derive(Default)]
pub struct Loaded {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
    /// The name and the bounds of each mesh.
    meshes: Vec<(String, [[f32; 3]; 2])>,
    /// The times and values of each curve.
    curves: Vec<Vec<[f32; 5]>>,
    /// The name and the transform of each node.
    nodes: Vec<(String, ufbx::Transform)>,
    inverse_binds: Vec<ufbx::Matrix>,
    /// All influences of the vertices that have more than four.
    long_influences: Vec<(u32, Vec<(u16, f32)>)>,
    /// The name, the colour and the paths of the textures of each material.
    materials: Vec<(String, ufbx::Vec4, Vec<String>)>,
}

impl Loaded {
    pub fn triangle_count(&self) -> usize {
        self.indices.len() / 3
    }
}

fn floats(vector: Vec3) -> [f32; 3] {
    [vector.x as f32, vector.y as f32, vector.z as f32]
}

pub fn load(path: &str) -> Loaded {
    let options = ufbx::LoadOpts {
        ignore_embedded: true,
        use_blender_pbr_material: true,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        ..Default::default()
    };
    let (scene, mut loaded) =
        (ufbx::load_file(path, options).expect("ufbx failed"), Loaded::default());
    for node in &scene.nodes {
        if let Some(mesh) = &node.mesh {
            mesh.material_parts.iter().for_each(|part| add_part(node, mesh, part, &mut loaded));
        }
    }
    // The job's keys are those of meshbuf: at least 60 a second, and one on every frame.
    let rate = match scene.settings.frames_per_second {
        fps @ 1.0..=240.0 => fps * (60.0 / fps - 0.01).ceil(),
        _ => 60.0,
    };
    for stack in &scene.anim_stacks {
        let options = ufbx::BakeOpts {
            trim_start_time: true,
            resample_rate: rate,
            max_keyframe_segments: 512,
            key_reduction_enabled: true,
            key_reduction_rotation: true,
            ..Default::default()
        };
        for node in &ufbx::bake_anim(&scene, &stack.anim, options).expect("ufbx failed").nodes {
            for keys in [&node.translation_keys, &node.scale_keys] {
                let keys =
                    keys.iter().map(|key| [key.time, key.value.x, key.value.y, key.value.z, 0.0]);
                loaded.curves.push(keys.map(|key| key.map(|value| value as f32)).collect());
            }
            let keys = node
                .rotation_keys
                .iter()
                .map(|key| [key.time, key.value.x, key.value.y, key.value.z, key.value.w]);
            loaded.curves.push(keys.map(|key| key.map(|value| value as f32)).collect());
        }
    }
    loaded.nodes.extend(
        scene.nodes.iter().map(|node| (node.element.name.to_string(), node.local_transform)),
    );
    loaded.inverse_binds.extend(scene.skin_clusters.iter().map(|cluster| cluster.geometry_to_bone));
    for material in &scene.materials {
        let paths = material.textures.iter().map(|map| map.texture.relative_filename.to_string());
        loaded.materials.push((
            material.element.name.to_string(),
            material.pbr.base_color.value_vec4,
            paths.collect(),
        ));
    }
    loaded
}

fn add_part(node: &Node, mesh: &Mesh, part: &MeshPart, loaded: &mut Loaded) {
    let (mut corners, mut vertices) =
        (vec![0; 3 * mesh.max_face_triangles], Vec::with_capacity(3 * part.num_triangles));
    for &face in part.face_indices.iter() {
        let triangles = mesh.triangulate_face(&mut corners, mesh.faces[face as usize]) as usize;
        vertices
            .extend(corners[..3 * triangles].iter().map(|&corner| vertex(mesh, corner as usize)));
    }
    let mut indices = vec![0; vertices.len()];
    let streams = &mut [ufbx::VertexStream::new(&mut vertices)];
    let count = ufbx::generate_indices(streams, &mut indices, Default::default()).unwrap_or(0);
    let base = loaded.vertices.len() as u32;
    loaded.indices.extend(indices.iter().map(|index| base + index));

    let (normals, mut bounds) =
        (ufbx::matrix_for_normals(&node.geometry_to_world), [[f32::MAX; 3], [f32::MIN; 3]]);
    let wide = |[x, y, z]: [f32; 3]| Vec3 { x: x.into(), y: y.into(), z: z.into() };
    for &own in &vertices[..count] {
        let position =
            floats(ufbx::transform_position(&node.geometry_to_world, wide(own.position)));
        let normal =
            floats(ufbx::vec3_normalize(ufbx::transform_direction(&normals, wide(own.normal))));
        bounds[0] = [0, 1, 2].map(|axis| bounds[0][axis].min(position[axis]));
        bounds[1] = [0, 1, 2].map(|axis| bounds[1][axis].max(position[axis]));
        if let Some(skin) = mesh.skin_deformers.first().filter(|_| own.crowded_point != u32::MAX) {
            let point = skin.vertices[own.crowded_point as usize];
            let all =
                &skin.weights.as_ref()[point.weight_begin as usize..][..point.num_weights as usize];
            let total: f64 = all.iter().map(|one| one.weight).sum();
            let shares =
                all.iter().map(|one| (one.cluster_index as u16, (one.weight / total) as f32));
            loaded.long_influences.push((loaded.vertices.len() as u32, shares.collect()));
        }
        loaded.vertices.push(Vertex { position, normal, ..own });
    }
    loaded.meshes.push((node.element.name.to_string(), bounds));
}

fn vertex(mesh: &Mesh, corner: usize) -> Vertex {
    let position = floats(mesh.vertex_position[corner]);
    let mut vertex = Vertex {
        position,
        texcoord: [0.0; 2],
        normal: [0.0; 3],
        joints: [0; 4],
        weights: [0.0; 4],
        crowded_point: u32::MAX,
    };
    if mesh.vertex_uv.exists {
        vertex.texcoord = [mesh.vertex_uv[corner].x as f32, mesh.vertex_uv[corner].y as f32];
    }
    if mesh.vertex_normal.exists {
        vertex.normal = floats(mesh.vertex_normal[corner]);
    }
    if let Some(skin) = mesh.skin_deformers.first() {
        let own = skin.vertices[mesh.vertex_indices[corner] as usize];
        let strongest =
            &skin.weights.as_ref()[own.weight_begin as usize..][..own.num_weights.min(4) as usize];
        if own.num_weights > 4 {
            vertex.crowded_point = mesh.vertex_indices[corner];
        }
        let total: f64 = strongest.iter().map(|one| one.weight).sum();
        for (slot, one) in strongest.iter().enumerate() {
            (vertex.joints[slot], vertex.weights[slot]) =
                (one.cluster_index as u8, (one.weight / total) as f32);
        }
    }
    vertex
}
