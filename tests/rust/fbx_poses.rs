//! FBX poses against ufbx's own evaluation, which bakes nothing and flattens nothing.

#![cfg(feature = "fbx")]

use meshbuf::{LoadOptions, Model, Pose, SkinTargets};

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
