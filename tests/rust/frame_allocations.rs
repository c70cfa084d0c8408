//! A frame allocates nothing: posing, skinning and drawing under a counting allocator.

#![allow(unsafe_code)]
#![cfg(feature = "cli")]

#[path = "../../src/bin/meshbuf/headless.rs"]
mod headless;

use meshbuf::{
    AdditiveBase, AnimationType, DrawOptions, Layer, LoadOptions, Model, Playback, Pose,
    SkinTargets, Skinning, Travel, UploadOptions,
};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn allocations_in(work: impl FnOnce() -> meshbuf::Result<()>) -> usize {
    let before = ALLOCATIONS.get();
    work().unwrap();
    ALLOCATIONS.get() - before
}

fn sample(name: &str) -> Model {
    let path = format!("{}/c-examples/assets/{name}", env!("CARGO_MANIFEST_DIR"));
    Model::load(path, &LoadOptions::default()).unwrap()
}

#[test]
fn posing_allocates_nothing_and_skinning_only_the_first_time() {
    let model = sample("robot.iqm");
    let mut pose = Pose::new(&model).unwrap();
    let [mut positions, mut normals] = [(); 2].map(|()| vec![[0.0; 3]; model.vertex_count()]);
    let mut mask = vec![0.0; model.joints().len()];
    assert!(allocations_in(|| Pose::new(&model).unwrap().set_time(0.0)) > 0, "the counter is deaf");
    let mut copy = Pose::new(&model).unwrap();
    let posing = allocations_in(|| {
        pose.set_in_place(Some(Travel::new(0, [true; 3], true)))?;
        pose.cross_fade_at(Some(0), None, 0.2, pose.matching_time(0)?)?;
        let mut additive = Layer::new(Some(1), 0.3, 1.0);
        additive.adds_from = Some(AdditiveBase::Start);
        pose.blend(&[Layer::new(Some(0), 0.1, 1.0), additive])?;
        pose.solve_limb([1, 3, 4], [0.3, 0.1, 1.0], Some([1.0; 3]), 1.0)?;
        pose.aim_joint(2, [0.0, 1.0, 0.0], pose.loose_bounds().max, 0.5)?;
        model.travel(0, Travel::new(0, [true; 3], true), [0.1, 7.3], Playback::Loop)?;
        copy.copy_from(&pose)
    });
    assert_eq!(posing, 0);
    assert!(allocations_in(|| copy.skin(&SkinTargets::default())) > 0, "the skin was made early");
    let count = allocations_in(|| {
        pose.set_animation(model.find_animation("walk"), None)?;
        pose.set_time(0.4)?;
        pose.cross_fade(Some(1), None, 0.5)?;
        pose.set_time(0.2)?;
        model.branch_weights(5, &mut mask)?;
        let mut arm = Layer::new(Some(1), 0.3, 1.0);
        arm.joint_weights = Some(&mask);
        pose.blend(&[Layer::new(Some(0), 0.1, 1.0), arm])?;
        let motion = model.root_motion(0, 0, [0.1, 7.3], Playback::Loop)?;
        pose.set_local_transforms(0, [motion].into_iter())?;
        assert!(pose.loose_bounds().max[2] >= pose.bounds().max[2] - 1e-5);
        let mut targets = SkinTargets::default();
        targets.positions = Some(positions.as_mut_slice().into());
        targets.normals = Some(normals.as_mut_slice().into());
        pose.skin(&targets)
    });
    assert_eq!(count, 0);
}

#[test]
fn frame_data_allocates_nothing_either() {
    let model = sample("walker.mm3d");
    let mut pose = Pose::new(&model).unwrap().clone();
    let mut positions = vec![[0.0; 3]; model.vertex_count()];
    pose.skin(&SkinTargets::default()).unwrap();
    let count = allocations_in(|| {
        pose.set_animation(Some(0), Some(AnimationType::Frame))?;
        pose.set_time(0.4)?;
        pose.cross_fade(Some(0), None, 0.5)?;
        pose.set_time(0.2)?;
        pose.blend(&[Layer::new(Some(0), 0.1, 1.0), Layer::new(Some(0), 0.7, 2.0)])?;
        let mut targets = SkinTargets::default();
        targets.positions = Some(positions.as_mut_slice().into());
        pose.skin(&targets)
    });
    assert_eq!(count, 0);
    assert!(positions.iter().all(|position| position[0] > 0.5));
}

#[test]
fn drawing_allocates_nothing_once_its_program_is_built() {
    let canvas = headless::Canvas::new([32, 32]).unwrap();
    let gl = canvas.gl().unwrap();
    let routes = [Skinning::Uniforms, Skinning::Texture, Skinning::Cpu]
        .map(|it| ["robot.iqm", "walker.mm3d"].map(|name| (name, Some(it))));
    for (name, route) in routes.into_iter().flatten().chain([("lighthouse.obj", None)]) {
        let (model, mut upload) = (sample(name), UploadOptions::default());
        upload.skinning = route;
        let (gpu, pose) = (gl.upload(&model, &upload).unwrap(), Pose::new(&model).unwrap());
        let mut draw = DrawOptions::default();
        draw.pose = Some(&pose);
        gpu.draw(&draw).unwrap();
        canvas.clear([0; 4]);
        assert_eq!(allocations_in(|| gpu.draw(&draw)), 0, "{name}, {route:?}");
        assert!(canvas.read().unwrap().iter().any(|pixel| pixel[3] > 0));

        let (poses, places) = (vec![&pose; 600], vec![[0.0; 16]; 600]);
        (draw.pose, draw.poses, draw.instances) = (None, Some(&poses[..2]), Some(&places[..2]));
        gpu.draw(&draw).unwrap();
        (draw.poses, draw.instances) = (Some(&poses[..]), Some(&places[..]));
        assert_eq!(allocations_in(|| gpu.draw(&draw)), 0, "a crowd of {name}, {route:?}");
    }
}

#[test]
fn a_kept_scene_moves_hides_and_draws_without_allocating() {
    let mut options = LoadOptions::default();
    options.keep_scene = true;
    let model = Model::from_bytes(include_bytes!("../seeds/stage.glb"), &options).unwrap();
    let canvas = headless::Canvas::new([32, 32]).unwrap();
    let gpu = canvas.gl().unwrap().upload(&model, &UploadOptions::default()).unwrap();
    let mut pose = Pose::new(&model).unwrap();
    let mut frame = || {
        pose.set_animation(Some(0), None)?;
        pose.set_time(0.4)?;
        for node in 0..model.nodes().len() {
            pose.set_node_transform(node, pose.node_transform(node)?)?;
            pose.set_node_hidden(node, false)?;
        }
        assert!(pose.loose_shown_bounds().max[1] >= pose.shown_bounds().max[1]);
        let (camera, mut draw) =
            (model.view_projection(0, Some(&pose), 1.0)?, DrawOptions::default());
        (draw.pose, draw.view_projection, draw.frustum_cull) = (Some(&pose), Some(&camera), true);
        gpu.draw(&draw)?;
        draw.meshes = Some(&[3, 0]);
        gpu.draw(&draw)
    };
    frame().unwrap();
    assert_eq!(allocations_in(frame), 0);
}
