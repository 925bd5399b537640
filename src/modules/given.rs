//! `--module FILE[@ADDRESS]`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Module, Modules};
use crate::base::error::{Error, ErrorKind};
use crate::image::Image;
use crate::image::twin::Reach;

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
        let entries = WalkDir::new(top).min_depth(1).into_iter().flatten();
        let mut paths = Vec::from_iter(entries.take(MOST_ENTRIES + 1).map(|it| it.into_path()));
        if paths.len() > MOST_ENTRIES {
            let cause = format!("holds more than {MOST_ENTRIES} files");
            let cure = "name the folder inside it that has the libraries";
            return Err(Error::new(ErrorKind::Usage, top.display(), cause, cure));
        }
        paths.sort();
        let images = paths.into_iter().filter_map(|path| {
            let id = Image::found(&path)?.build_id().map(Vec::from);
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

fn open(path: &Path, address: Option<u64>) -> Result<Module, Error> {
    let (mut image, bias) = Image::open_at(path, address)?;
    // If no twin is found, the functions that the image exports must serve.
    let _ = image.use_twin(Reach::Everywhere);
    let mut module = Module {
        bias,
        ..Module::of(image)
    };
    module.use_exports();
    Ok(module)
}
