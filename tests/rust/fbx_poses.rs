//! FBX poses against ufbx's own evaluation, which bakes nothing and flattens nothing.

#![cfg(feature = "fbx")]

use meshbuf::{LoadOptions, Model, Pose, SkinTargets, TextureMode};
use std::path::Path;

const ASSIMP_MODELS: &str = "/usr/share/assimp/models/FBX";

fn expected(scene: &ufbx::Scene, anim: &ufbx::Anim, time: f64) -> Vec<[f64; 3]> {
    let options = ufbx::EvaluateOpts { evaluate_skinning: true, ..Default::default() };
    let posed = ufbx::evaluate_scene(scene, anim, time, options).unwrap();
    let mut points = Vec::new();
    for (node, mesh) in posed.nodes.iter().filter_map(|node| Some((node, node.mesh.as_ref()?))) {
        for corner in 0..mesh.num_indices {
            let mut point = mesh.skinned_position[corner];
            if mesh.skinned_is_local {
                point = ufbx::transform_position(&node.geometry_to_world, point);
            }
            points.push([point.x, point.y, point.z]);
        }
    }
    points
}

/// The farthest that a point of one set is from the other set.
fn distance(from: &[[f64; 3]], to: &[[f64; 3]]) -> f64 {
    let apart =
        |a: &[f64; 3], b: &[f64; 3]| (0..3).map(|at| (a[at] - b[at]).abs()).fold(0.0, f64::max);
    let nearest = |a| to.iter().map(|b| apart(a, b)).fold(f64::MAX, f64::min);
    from.iter().step_by(from.len() / 300 + 1).map(nearest).fold(0.0, f64::max)
}

fn compare(path: &str) {
    let bytes = std::fs::read(path).expect("`make test` installs assimp-testmodels");
    let scene = ufbx::load_memory(&bytes, Default::default()).unwrap();
    let model = Model::from_bytes(&bytes, &LoadOptions::default()).unwrap();
    let mut pose = Pose::new(&model).unwrap();
    let mut seen = Vec::new();
    for stack in &scene.anim_stacks {
        pose.set_animation(model.find_animation(&stack.element.name), None).unwrap();
        for share in [0.0, 0.21, 0.5, 0.83, 1.0] {
            let seconds = share * (stack.time_end - stack.time_begin);
            let mut ours = vec![[0.0; 3]; model.vertex_count()];
            let mut targets = SkinTargets::default();
            targets.positions = Some(ours.as_mut_slice().into());
            pose.set_time(seconds).and_then(|()| pose.skin(&targets)).unwrap();
            let ours: Vec<_> = ours.iter().map(|point| point.map(f64::from)).collect();
            let theirs = expected(&scene, &stack.anim, stack.time_begin + seconds);
            let size = theirs.as_flattened().iter().fold(0.0, |most, it| it.abs().max(most));
            let error = distance(&ours, &theirs).max(distance(&theirs, &ours)) / size;
            assert!(error < 1e-3, "{path} at {seconds}: {error}");
            seen.push(ours);
        }
    }
    assert!(seen.iter().any(|it| *it != seen[0]), "{path} does not move");
}

#[test]
fn skinned_files_pose_as_in_ufbx() {
    for name in ["huesitos.fbx", "animation_with_skeleton.fbx"] {
        compare(&format!("{ASSIMP_MODELS}/{name}"));
    }
}

#[test]
fn blend_shapes_with_steps_between_and_a_geometry_transform_pose_as_in_ufbx() {
    compare(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/shapes.fbx"));
}

/// Returns the number of matrices that were compared.
fn compare_nodes(path: &Path, keep_scene: bool) -> usize {
    let (bytes, mut options) = (std::fs::read(path).unwrap(), LoadOptions::default());
    (options.keep_scene, options.textures) = (keep_scene, TextureMode::Skip);
    let Ok(scene) = ufbx::load_memory(&bytes, Default::default()) else { return 0 };
    let model = Model::from_bytes(&bytes, &options).unwrap();
    let (mut pose, mut compared) = (Pose::new(&model).unwrap(), 0);
    let mut compare = |posed: &ufbx::Scene, pose: &Pose| {
        let is_unique =
            |name: &str| model.nodes().iter().filter(|own| own.name == name).count() == 1;
        for node in posed.nodes.iter().filter(|node| !node.is_root && is_unique(&node.element.name))
        {
            let number = model.find_node(&node.element.name).unwrap();
            let ufbx::Matrix { m00, m10, m20, m01, m11, m21, m02, m12, m22, m03, m13, m23 } =
                node.node_to_world;
            let theirs =
                [m00, m10, m20, 0.0, m01, m11, m21, 0.0, m02, m12, m22, 0.0, m03, m13, m23, 1.0];
            let size = theirs.iter().fold(0.0, |most, value| value.abs().max(most));
            // A node whose children do not inherit its scale leaves that to a child without a name.
            let has_helper =
                node.children.iter().any(|child| child.inherit_mode != ufbx::InheritMode::Normal);
            let ours = pose.node_matrix(number).unwrap().map(f64::from);
            let first = if has_helper { 12 } else { 0 };
            let error = (first..16).map(|at| (ours[at] - theirs[at]).abs()).fold(0.0, f64::max);
            assert!(error <= 2e-3 * size, "{path:?}, {}: {ours:?} {theirs:?}", node.element.name);
            compared += 1;
        }
    };
    compare(&scene, &pose);
    for stack in scene.anim_stacks.iter().take(2) {
        let Some(clip) = model.find_animation(&stack.element.name) else { continue };
        // Curves are exact at whole frames.
        let rate = scene.settings.frames_per_second;
        let seconds = (0.2 * (stack.time_end - stack.time_begin) * rate).round() * 2.0 / rate;
        pose.set_animation(Some(clip), None).and_then(|()| pose.set_time(seconds)).unwrap();
        let time = stack.time_begin + seconds;
        compare(
            &ufbx::evaluate_scene(&scene, &stack.anim, time, Default::default()).unwrap(),
            &pose,
        );
    }
    compared
}

#[test]
fn world_matrices_are_those_of_ufbx() {
    let data = std::env::var("MESHBUF_TEST_DATA").unwrap_or("../shared/data".into());
    let (shared, mut compared) = (Path::new(&data).join("fbx"), 0);
    if !shared.is_dir() {
        assert!(std::env::var_os("CI").is_none(), "no test data at {data}; set MESHBUF_TEST_DATA");
        println!("no test data at {data}, so only assimp's files are compared");
    }
    let files =
        [Path::new(ASSIMP_MODELS), &shared].map(Path::read_dir).into_iter().flatten().flatten();
    for path in files.map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|ending| ending == "fbx") {
            compared += compare_nodes(&path, false) + compare_nodes(&path, true);
        }
    }
    assert!(compared > 500, "{compared}");
}
