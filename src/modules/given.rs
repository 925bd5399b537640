//! `--module FILE[@ADDRESS]`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use object::{Object, ObjectKind, ObjectSegment};

use super::find::{candidate, use_exports, use_twin};
use super::{Module, Modules, relocate};
use crate::base::error::{Error, ErrorKind};
use crate::base::input::Input;
use crate::image::Image;

/// The entries that are read of one folder and all below it.
const MOST_ENTRIES: usize = 200_000;

impl Modules {
    /// Adds an image, or a folder to search by build id. Call it after adding the main image, if
    /// there is one, and before reading profiles.
    pub fn add_given(&mut self, argument: &OsStr) -> Result<(), Error> {
        let (path, address) = split(argument)?;
        self.search.arguments.push(path.to_owned());
        if path.is_dir() {
            if address.is_some() {
                let cause = "is a folder, which has no address";
                let cure = "leave out the address, or name a file inside it";
                return Err(Error::new(ErrorKind::Usage, path.display(), cause, cure));
            }
            return self.shelve(path);
        }
        let module = open(path, address)?;
        let machine = |module: &Module| Some(module.image.as_ref()?.machine());
        if let Some(main) = self.list.first()
            && machine(main).is_some_and(|it| Some(it) != machine(&module))
        {
            let cause = format!("is for another machine than {}", main.path);
            let cure = "name the file that ran together with it";
            return Err(Error::new(ErrorKind::Image, path.display(), cause, cure));
        }
        match self.list.is_empty() {
            true => self.search.waiting.push(module),
            false => self.list.push(module),
        }
        Ok(())
    }

    /// The files and folders of `--module`.
    pub fn arguments(&self) -> &[PathBuf] {
        &self.search.arguments
    }

    /// Links to folders are not followed.
    fn shelve(&mut self, top: &Path) -> Result<(), Error> {
        let mut entries_left = MOST_ENTRIES;
        let mut folders = vec![top.to_owned()];
        let mut files: Vec<PathBuf> = Vec::new();
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                entries_left = entries_left.checked_sub(1).ok_or_else(|| {
                    let cause = format!("holds more than {MOST_ENTRIES} files");
                    let cure = "name the folder inside it that has the libraries";
                    Error::new(ErrorKind::Usage, top.display(), cause, cure)
                })?;
                match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    true => folders.push(entry.path()),
                    false => files.push(entry.path()),
                }
            }
        }
        files.sort();
        let images = files.into_iter().filter_map(|path| {
            let id = candidate(&path)?.build_id().map(Vec::from);
            Some((path, id))
        });
        self.search.shelved.extend(images);
        Ok(())
    }
}

/// A file whose own name has an `@` is taken whole.
fn split(argument: &OsStr) -> Result<(&Path, Option<u64>), Error> {
    let whole = Path::new(argument);
    let parts = argument.to_str().and_then(|text| text.rsplit_once('@'));
    let Some((path, address)) = parts.filter(|_| !whole.exists()) else {
        return Ok((whole, None));
    };
    let digits = (address.strip_prefix("0x")).or(address.strip_prefix("0X"));
    match u64::from_str_radix(digits.unwrap_or(address), 16) {
        Ok(address) => Ok((Path::new(path), Some(address))),
        Err(_) if !Path::new(path).exists() => Ok((whole, None)),
        Err(_) => Err(Error::new(
            ErrorKind::Usage,
            "--module",
            format!("`{address}` is not an address"),
            format!("write it in hexadecimal, as in {path}@0x20001000"),
        )),
    }
}

/// `address` is that of its first loaded byte, or of an object file's code.
fn open(path: &Path, address: Option<u64>) -> Result<Module, Error> {
    let cure = "give --module an ELF file, or a folder of them";
    let mut bytes = Input::open(path).map_err(|error| Error::unreadable(path, &error, cure))?;
    let mut bias = 0;
    match (object::File::parse(&*bytes), address) {
        (Ok(file), None) if file.kind() == ObjectKind::Relocatable => {
            let cause = "is an object file, whose code has no addresses yet";
            let cure = format!("say where its code was loaded: {}@ADDRESS", path.display());
            return Err(Error::new(ErrorKind::Usage, path.display(), cause, cure));
        }
        (Ok(file), Some(address)) if file.kind() == ObjectKind::Relocatable => {
            let placed = relocate::at(&file, &bytes, address).ok_or_else(|| {
                let cause = format!("is damaged, is no ELF file, or does not fit at {address:#x}");
                let cure = "check the address, and name the file that was loaded";
                Error::new(ErrorKind::Image, path.display(), cause, cure)
            })?;
            bytes = Input::read(&placed[..]).map_err(|it| Error::unreadable(path, &it, cure))?;
        }
        (Ok(file), Some(address)) => {
            let linked = file.segments().map(|segment| segment.address()).min();
            let base = Some(file.relative_address_base()).filter(|&base| base != 0);
            bias = address.wrapping_sub(base.or(linked).unwrap_or(0));
        }
        _ => {}
    }
    let mut image = Image::parse(path, bytes)?;
    use_twin(&mut image);
    let mut module = Module {
        bias,
        ..Module::of(image)
    };
    use_exports(&mut module);
    Ok(module)
}
