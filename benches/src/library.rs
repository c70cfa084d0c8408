//! The C API of one build of meshbuf, so that today's and release 1.0's can take turns in one process.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr;

pub type Handle = *mut c_void;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    /// glibc's ten counters, of which 4 is the bytes in mapped blocks and 7 those in the others.
    safe fn mallinfo2() -> HeapCounters;
}

#[repr(C)]
struct HeapCounters([usize; 10]);

/// The bytes that the process has allocated, with the allocator's own headers.
pub fn heap_in_use() -> usize {
    let HeapCounters(counters) = mallinfo2();
    counters[4] + counters[7]
}

/// This and `SkinTargets` are the structs of release 1.0's header.
#[repr(C)]
pub struct Layer {
    size: u32,
    flags: u32,
    animation: i32,
    playback: u32,
    seconds: f64,
    mask: u32,
    weight: f32,
    joint_weights: [usize; 2],
}

#[repr(C)]
struct SkinTargets {
    size: u32,
    capacity: u32,
    positions: *mut [f32; 3],
    position_stride: usize,
    normals: *mut [f32; 3],
    others: [usize; 3],
}

/// The fields of the load options that matter here, and zeros for the rest of release 1.0's.
#[repr(C)]
struct LoadOptions {
    size: u32,
    flags: u32,
    source: Handle,
    others: [u64; 14],
}

const PLAY_LOOP: u32 = 1;

impl Layer {
    pub fn new(animation: i32, seconds: f64, weight: f32) -> Self {
        let size = size_of::<Self>() as u32;
        Self {
            size,
            flags: 0,
            animation,
            playback: PLAY_LOOP,
            seconds,
            mask: 0,
            weight,
            joint_weights: [0; 2],
        }
    }
}

/// Its methods take only handles that it has made and that are not freed.
pub struct Library {
    load: unsafe extern "C" fn(*const c_char, *const c_void, *mut Handle) -> i32,
    free: unsafe extern "C" fn(Handle),
    open_source: unsafe extern "C" fn(*const c_char, *mut Handle) -> i32,
    free_source: unsafe extern "C" fn(Handle),
    join: unsafe extern "C" fn(Handle, Handle, *mut Handle) -> i32,
    find: unsafe extern "C" fn(Handle, *const c_char) -> i32,
    create_pose: unsafe extern "C" fn(Handle, *mut Handle) -> i32,
    set_playback: unsafe extern "C" fn(Handle, u32) -> i32,
    set_clip: unsafe extern "C" fn(Handle, i32, u32) -> i32,
    set_time: unsafe extern "C" fn(Handle, f64) -> i32,
    blend: unsafe extern "C" fn(Handle, *const Layer, usize) -> i32,
    skin: unsafe extern "C" fn(Handle, *const SkinTargets) -> i32,
}

/// # Safety
/// `F` is the type of the function with that name.
unsafe fn function<F>(library: *mut c_void, name: &CStr) -> F {
    // SAFETY: the caller's promise, and the check for null.
    unsafe {
        let address = dlsym(library, name.as_ptr());
        assert!(!address.is_null(), "{name:?} is missing");
        std::mem::transmute_copy(&address)
    }
}

fn c_text(text: impl AsRef<Path>) -> CString {
    CString::new(text.as_ref().as_os_str().as_encoded_bytes()).expect("a name has a NUL")
}

fn created(create: impl FnOnce(*mut Handle) -> i32) -> Handle {
    let mut handle = ptr::null_mut();
    assert_eq!(create(&mut handle), 0);
    handle
}

impl Library {
    pub fn open(folder: &Path) -> Self {
        const NOW_AND_LOCAL: c_int = 2;
        // SAFETY: the path is a C string, and the types are those of the header.
        unsafe {
            let library = dlopen(c_text(folder.join("libmeshbuf.so")).as_ptr(), NOW_AND_LOCAL);
            assert!(!library.is_null(), "no library in {folder:?}");
            Self {
                load: function(library, c"meshbufLoadFile"),
                free: function(library, c"meshbufFreeModel"),
                open_source: function(library, c"meshbufOpenSource"),
                free_source: function(library, c"meshbufFreeSource"),
                join: function(library, c"meshbufAddAnimations"),
                find: function(library, c"meshbufFindAnimation"),
                create_pose: function(library, c"meshbufCreatePose"),
                set_playback: function(library, c"meshbufSetPlayback"),
                set_clip: function(library, c"meshbufSetCurrentAnimation"),
                set_time: function(library, c"meshbufSetAnimationTime"),
                blend: function(library, c"meshbufBlend"),
                skin: function(library, c"meshbufSkin"),
            }
        }
    }

    pub fn load(&self, path: &Path) -> Handle {
        // SAFETY: the path is a C string, and the options may be null.
        created(|out| unsafe { (self.load)(c_text(path).as_ptr(), ptr::null(), out) })
    }

    /// Loads files of one folder through one source.
    pub fn load_all(&self, folder: &Path, names: &[PathBuf]) -> Vec<Handle> {
        // SAFETY: the paths are C strings, and the options state their size and have a live source.
        unsafe {
            let source = created(|out| (self.open_source)(c_text(folder).as_ptr(), out));
            let size = size_of::<LoadOptions>() as u32;
            let options = LoadOptions { size, flags: 0, source, others: [0; 14] };
            let options = ptr::from_ref(&options).cast();
            let load = |name| created(|out| (self.load)(c_text(name).as_ptr(), options, out));
            let models = names.iter().map(load).collect();
            (self.free_source)(source);
            models
        }
    }

    pub fn free(&self, model: Handle) {
        // SAFETY: the handle is live.
        unsafe { (self.free)(model) }
    }

    pub fn join(&self, model: Handle, clips: Handle) -> Handle {
        // SAFETY: the handles are live.
        created(|out| unsafe { (self.join)(model, clips, out) })
    }

    pub fn find(&self, model: Handle, name: &str) -> i32 {
        // SAFETY: the handle is live, and the name is a C string.
        unsafe { (self.find)(model, c_text(name).as_ptr()) }
    }

    /// A new pose that loops a clip.
    pub fn playing(&self, model: Handle, clip: i32) -> Handle {
        // SAFETY: the handles are live.
        unsafe {
            let pose = created(|out| (self.create_pose)(model, out));
            assert_eq!((self.set_playback)(pose, PLAY_LOOP) | (self.set_clip)(pose, clip, 0), 0);
            pose
        }
    }

    pub fn set_time(&self, pose: Handle, seconds: f64) {
        // SAFETY: the handle is live.
        assert_eq!(unsafe { (self.set_time)(pose, seconds) }, 0);
    }

    pub fn blend(&self, pose: Handle, layers: &[Layer]) {
        // SAFETY: the handle is live, and the count is that of the slice.
        assert_eq!(unsafe { (self.blend)(pose, layers.as_ptr(), layers.len()) }, 0);
    }

    /// Without room for normals, it skins positions alone.
    pub fn skin(&self, pose: Handle, [positions, normals]: &mut [Vec<[f32; 3]>; 2]) {
        assert!(normals.is_empty() || normals.len() == positions.len());
        let targets = SkinTargets {
            size: size_of::<SkinTargets>() as u32,
            capacity: positions.len() as u32,
            positions: positions.as_mut_ptr(),
            position_stride: 0,
            normals: if normals.is_empty() { ptr::null_mut() } else { normals.as_mut_ptr() },
            others: [0; 3],
        };
        // SAFETY: the handle is live, and the library holds the targets to their capacity.
        assert_eq!(unsafe { (self.skin)(pose, &targets) }, 0);
    }
}
