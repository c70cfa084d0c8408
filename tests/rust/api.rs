//! The Rust API as a dependent crate sees it. Debug builds also check every model's invariants.

use meshbuf::{ErrorKind, FileSystem, LoadOptions, Model, Place, Primitive, Source, TextureSlot};
use std::path::{Path, PathBuf};
use std::{env, fs, io, thread};

fn asset(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("c-examples/assets").join(name)
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn errors_carry_their_parts() {
    let mut options = LoadOptions::default();
    options.name = Some("a.obj");
    let error = Model::from_bytes(b"v 0 0 0\nf 1 1 2", &options).unwrap_err();
    assert_eq!(
        (error.kind(), error.file(), error.place()),
        (ErrorKind::Malformed, "a.obj", Place::Line(2))
    );
    assert_eq!(error.to_string(), format!("a.obj:2: {}", error.cause()));
}

#[test]
fn threads_share_a_source_of_the_hosts() {
    struct Assets;
    impl FileSystem for Assets {
        fn read(&self, path: &str) -> io::Result<Vec<u8>> {
            fs::read(asset(path))
        }
    }
    let source = Source::from_file_system(Assets);
    let load = || {
        let mut options = LoadOptions::default();
        options.source = Some(&source);
        Model::load("lighthouse.obj", &options).unwrap()
    };
    let models =
        thread::scope(|scope| [(); 4].map(|()| scope.spawn(load)).map(|it| it.join().unwrap()));
    for model in models {
        let image = model.materials()[1].texture(TextureSlot::Diffuse).unwrap().image.unwrap();
        assert_eq!((model.count(Primitive::Triangles), model.images()[image].width()), (680, 96));
    }
}

#[test]
fn whatever_loads_from_the_test_data_is_valid_under_every_option() {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let data = env::var_os("MESHBUF_TEST_DATA").map_or_else(beside, PathBuf::from);
    if !data.is_dir() {
        assert!(env::var_os("CI").is_none(), "no test data at {}", data.display());
        return eprintln!("skipped: no test data at {}; set MESHBUF_TEST_DATA", data.display());
    }
    let mut all = LoadOptions::default();
    (all.generate_tangents, all.recenter, all.scale) = (true, true, Some(0.3));
    (all.up_axis, all.uv_origin) = (Some(meshbuf::Axis::X), Some(meshbuf::UvOrigin::TopLeft));
    let mut loaded = 0;
    for file in files_under(&data) {
        for options in [LoadOptions::default(), all] {
            match Model::load(&file, &options).and_then(|model| model.check()) {
                Ok(()) => loaded += 1,
                Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{error}"),
            }
        }
    }
    assert!(loaded > 300, "only {loaded} loads worked");
}

#[test]
fn a_model_is_made_from_slices() {
    use meshbuf::{Array, AttributeId, ModelData};
    let arrays = [Array::floats(
        AttributeId::POSITION,
        &[[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 3.0, 0.0]],
    )];
    for indices in [[2u16, 0, 1].as_slice().into(), [2u32, 0, 1].as_slice().into()] {
        let mut data = ModelData::default();
        (data.vertex_count, data.arrays, data.indices) = (3, &arrays, Some(indices));
        let model = Model::from_arrays(&data, &LoadOptions::default()).unwrap();
        assert_eq!(model.indices().collect::<Vec<_>>(), [2, 0, 1]);
        assert_eq!(model.bounds().max, [2.0, 3.0, 0.0]);
    }
}
