//! `wasi:filesystem`: scratch space at `/tmp`, and the folders that the step may read.
//!
//! WASI writes straight to disk, so it gets no folder that a run commits to.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::filesystem::{Descriptor, Dir, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, ErrorCode, HostDescriptor, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynOutputStream, FsError, FsResult};
use wasmtime_wasi::{FsPerms, OpenMode};

use super::scratch::{ScratchFolder, ScratchStream};
use super::{Host, answer, interface};
use crate::{Level, Report, Scope};

type Handle = Resource<Descriptor>;

/// The folders that a guest starts with.
#[derive(Default)]
pub struct Mounts {
    mounts: Vec<Mount>,
    scratch: Option<Arc<ScratchFolder>>,
}

struct Mount {
    /// Where the guest finds it. The guest starts at `/`, so relative paths work as written.
    at: PathBuf,
    /// The grant as the author wrote it.
    granted: Option<String>,
    dir: Dir,
}

impl Mounts {
    /// A folder that cannot be opened is left out, since the guest may never use it.
    fn new(scope: &Arc<Scope>) -> Self {
        let mut this = Self::default();
        let warn = |name: &str, error| {
            _ = scope.log(Level::Warn, &format!("cannot offer {name} to the plugin: {error}"));
        };
        this.mount_scratch(scope).unwrap_or_else(|error| warn("scratch space", error));
        for folder in scope.granted.readable_folders() {
            this.mount(&folder.text, Some(&folder.text), &folder.real, FsPerms::ReadOnly)
                .unwrap_or_else(|error| warn(&folder.text, error));
        }
        this
    }

    fn mount_scratch(&mut self, scope: &Arc<Scope>) -> io::Result<()> {
        let scratch = self.scratch.insert(Arc::new(ScratchFolder::new(scope.clone())?)).clone();
        // Without an empty root, a guest's own library would refuse other paths, unseen by the user.
        for (at, name, perms) in [("/", "root", FsPerms::ReadOnly), ("/tmp", "tmp", FsPerms::ReadWrite)] {
            fs::create_dir(scratch.path().join(name))?;
            self.mount(at, None, &scratch.path().join(name), perms)?;
        }
        Ok(())
    }

    fn mount(&mut self, at: &str, granted: Option<&str>, real: &Path, perms: FsPerms) -> io::Result<()> {
        let mode = if perms == FsPerms::ReadWrite { OpenMode::all() } else { OpenMode::READ };
        let mount = Mount {
            at: Path::new("/").join(at).components().collect(),
            granted: granted.map(str::to_owned),
            dir: Dir::new(File::open(real)?, perms, mode, false),
        };
        match self.mounts.iter_mut().find(|earlier| earlier.at == mount.at) {
            Some(earlier) => *earlier = mount,
            None => self.mounts.push(mount),
        }
        Ok(())
    }
}

impl Host {
    fn folders(&mut self) -> wasmtime::Result<Vec<(Handle, String)>> {
        let scope = self.scope.clone();
        let (wasi, handles) = self.wasi();
        let mounts = wasi.mounts.get_or_insert_with(|| Mounts::new(&scope)).mounts.iter();
        mounts
            .map(|mount| {
                Ok((handles.push(Descriptor::Dir(mount.dir.clone()))?, mount.at.display().to_string()))
            })
            .collect()
    }

    /// The scratch folder, if the handle is in it. Nothing else may be changed.
    fn scratch_of(&mut self, handle: &Handle) -> FsResult<Arc<ScratchFolder>> {
        let (wasi, handles) = self.wasi();
        let perms = match handles.get(handle)? {
            Descriptor::File(file) => file.perms,
            Descriptor::Dir(dir) => dir.perms,
        };
        let scratch = wasi.mounts.as_ref().and_then(|mounts| mounts.scratch.clone());
        scratch.filter(|_| perms == FsPerms::ReadWrite).ok_or_else(|| {
            self.refuse("the step may write through WASI only under `/tmp`; a plugin writes other files through the `files` interface")
        })
    }

    fn refuse(&self, message: &str) -> FsError {
        self.scope.log_denial(&Report::refused(message));
        ErrorCode::NotPermitted.into()
    }

    async fn open_at(
        &mut self,
        (folder, follow, path, how, flags): (Handle, PathFlags, String, OpenFlags, DescriptorFlags),
    ) -> FsResult<Handle> {
        if how.contains(OpenFlags::CREATE) {
            self.scratch_of(&folder)?.charge_entry().map_err(FsError::trap)?;
        } else if how.contains(OpenFlags::TRUNCATE) || flags.contains(DescriptorFlags::WRITE) {
            self.scratch_of(&folder)?;
        }
        let again = Resource::new_borrow(folder.rep());
        let opened = self.filesystem().open_at(folder, follow, path.clone(), how, flags).await;
        match &opened {
            Ok(handle) => {
                if let Descriptor::File(file) = self.handles.get(handle)?
                    && file.perms == FsPerms::ReadWrite
                {
                    let file = file.file.clone();
                    self.scratch_of(handle)?.watch(&file);
                }
            }
            // Interpreters probe for folders of their own.
            Err(_) if how.contains(OpenFlags::DIRECTORY) => {}
            Err(error) => self.explain(&again, Path::new(&path), error)?,
        }
        opened
    }

    /// Logs a failure to open a file, if it was for want of a grant.
    fn explain(&mut self, folder: &Handle, path: &Path, error: &FsError) -> FsResult<()> {
        let scope = self.scope.clone();
        let (wasi, handles) = self.wasi();
        let Descriptor::Dir(dir) = handles.get(folder)? else { return Ok(()) };
        let mut mounts = wasi.mounts.iter().flat_map(|mounts| &mounts.mounts);
        let path = match mounts.find(|mount| Arc::ptr_eq(&mount.dir.dir, &dir.dir)) {
            // Here `a/b` and `/a/b` look the same.
            Some(Mount { at, granted: None, .. }) if at.parent().is_none() => {
                let folder = path.parent().unwrap_or(path).to_string_lossy();
                if scope.granted.locate(&folder).exists() { path.to_owned() } else { at.join(path) }
            }
            _ if error.downcast_ref() != Some(&ErrorCode::NotPermitted) => return Ok(()),
            Some(Mount { granted: Some(text), .. }) => Path::new(text).join(path),
            Some(Mount { at, .. }) => at.join(path),
            None => path.to_owned(),
        };
        let parent = path.parent().and_then(Path::to_str).filter(|parent| !parent.is_empty()).unwrap_or(".");
        let report = match scope
            .granted
            .readable_folders()
            .iter()
            .any(|folder| Path::new(&folder.text) == Path::new(parent))
        {
            true => Report::refused(format_args!(
                "the step may not follow `{}` out of its folder",
                path.display()
            )),
            false => Report::denied(format_args!("read `{}` through WASI", path.display()), "read", parent),
        };
        scope.log_denial(&report);
        Ok(())
    }

    fn write_stream(&mut self, handle: &Handle, offset: Option<u64>) -> FsResult<Resource<DynOutputStream>> {
        let folder = self.scratch_of(handle)?;
        let Descriptor::File(file) = self.handles.get(handle)? else {
            return Err(ErrorCode::BadDescriptor.into());
        };
        let stream: DynOutputStream = Box::new(ScratchStream { folder, file: file.file.clone(), offset });
        Ok(self.handles.push(stream)?)
    }

    async fn write_at(&mut self, (file, bytes, offset): (Handle, Vec<u8>, u64)) -> FsResult<u64> {
        self.scratch_of(&file)?.charge(bytes.len() as u64).map_err(FsError::trap)?;
        self.filesystem().write(file, bytes, offset).await
    }

    async fn resize(&mut self, (file, size): (Handle, u64)) -> FsResult<()> {
        let scratch = self.scratch_of(&file)?;
        let old = self.filesystem().stat(Resource::new_borrow(file.rep())).await?.size;
        scratch.charge(size.saturating_sub(old)).map_err(FsError::trap)?;
        self.filesystem().set_size(file, size).await
    }

    async fn make_folder(&mut self, (folder, path): (Handle, String)) -> FsResult<()> {
        self.scratch_of(&folder)?.charge_entry().map_err(FsError::trap)?;
        self.filesystem().create_directory_at(folder, path).await
    }

    async fn remove(&mut self, (folder, path): (Handle, String)) -> FsResult<()> {
        self.scratch_of(&folder)?;
        self.filesystem().unlink_file_at(folder, path).await
    }

    async fn rename(&mut self, (from, old, to, new): (Handle, String, Handle, String)) -> FsResult<()> {
        self.scratch_of(&from).and_then(|_| self.scratch_of(&to))?;
        self.filesystem().rename_at(from, old, to, new).await
    }

    fn refuse_link(&self) -> FsResult<()> {
        Err(self.refuse("the step may not make links, and no grant allows that"))
    }
}

pub fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    interface(linker, "filesystem/preopens")?
        .func_wrap("get-directories", |mut store, ()| Ok((store.data_mut().folders()?,)))?;
    let mut types = interface(linker, "filesystem/types")?;
    types.func_wrap_async("[method]descriptor.open-at", |mut store, arguments| {
        Box::new(async move { answer(store.data_mut().open_at(arguments).await) })
    })?;
    types.func_wrap_async("[method]descriptor.write", |mut store, arguments| {
        Box::new(async move { answer(store.data_mut().write_at(arguments).await) })
    })?;
    types.func_wrap_async("[method]descriptor.set-size", |mut store, arguments| {
        Box::new(async move { answer(store.data_mut().resize(arguments).await) })
    })?;
    types.func_wrap_async("[method]descriptor.create-directory-at", |mut store, arguments| {
        Box::new(async move { answer(store.data_mut().make_folder(arguments).await) })
    })?;
    types.func_wrap_async("[method]descriptor.unlink-file-at", |mut store, arguments| {
        Box::new(async move { answer(store.data_mut().remove(arguments).await) })
    })?;
    types.func_wrap_async("[method]descriptor.rename-at", |mut store, arguments| {
        Box::new(async move { answer(store.data_mut().rename(arguments).await) })
    })?;
    types.func_wrap("[method]descriptor.write-via-stream", |mut store, (file, offset)| {
        answer(store.data_mut().write_stream(&file, Some(offset)))
    })?;
    types.func_wrap("[method]descriptor.append-via-stream", |mut store, (file,)| {
        answer(store.data_mut().write_stream(&file, None))
    })?;
    types.func_wrap("[method]descriptor.symlink-at", |store, _: (Handle, String, String)| {
        answer(store.data().refuse_link())
    })?;
    types.func_wrap("[method]descriptor.link-at", |store, _: (Handle, PathFlags, String, Handle, String)| {
        answer(store.data().refuse_link())
    })
}
