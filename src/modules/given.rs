//! `--module FILE[@ADDRESS]`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{Module, Modules};
use crate::base::error::{Error, ErrorKind};
use crate::base::shell;
use crate::image::Image;
use crate::image::archive::Archive;
use crate::image::build_folders::BuildFolders;
use crate::image::twin::Reach;

impl Modules {
    /// Adds an image, or a folder or an archive to search. Call it after adding the main image, if
    /// there is one, and before reading profiles.
    pub fn add_given(&mut self, argument: &OsStr) -> Result<(), Error> {
        let (path, address) = split(argument)?;
        self.search.arguments.push(path.to_owned());
        if path.is_dir() {
            if address.is_some() {
                let cause = "is a folder, which has no address";
                let cure = "leave out the address, or pass a file inside the folder";
                return Err(Error::new(ErrorKind::Usage, path.display(), cause, cure));
            }
            let unreadable = self.search.shelf.add_folder(path)?;
            self.search.passed_over_archives.extend(unreadable);
            return Ok(());
        } else if Archive::is_at(path) {
            return self.add_archive(path, address);
        }
        let module = open(path, address, &mut self.search.builds)?;
        let machine = |module: &Module| Some(module.image.as_ref()?.machine());
        if let Some(main) = self.list.first()
            && machine(main).is_some_and(|it| Some(it) != machine(&module))
        {
            let cause = format!("is for a different architecture than {}", main.path);
            let cure = "pass the file that ran together with that image";
            return Err(Error::new(ErrorKind::Image, path.display(), cause, cure));
        }
        match self.list.is_empty() {
            true => self.search.add_waiting(module),
            false => _ = self.add(module),
        }
        Ok(())
    }

    /// The files, folders and archives of `--module`.
    pub fn arguments(&self) -> &[PathBuf] {
        &self.search.arguments
    }

    /// Why archives that the user did not name, or their libraries, could not be read. Fails if that
    /// happened to one that was named.
    pub fn unreadable_archives(&self) -> Result<&[Error], Error> {
        let failure = self.search.damage_in_named_archive.clone();
        failure.map_or(Ok(&self.search.passed_over_archives), Err)
    }

    fn add_archive(&mut self, path: &Path, address: Option<u64>) -> Result<(), Error> {
        let name = path.display();
        if let Some(address) = address {
            let cause = "is an archive, which has no address";
            let library = shell::quoted(format_args!("{name}!/lib/ABI/NAME.so@{address:#x}"));
            let cure = format!("leave out the address, or pass a library in it: {library}");
            return Err(Error::new(ErrorKind::Usage, name, cause, cure));
        }
        if self.search.shelf.add_archive(path)? == 0 {
            let cause = "has no native libraries";
            let cure = "if the app is split, pass the APK that has them, such as \
                 split_config.arm64_v8a.apk, or the folder with all its APKs";
            return Err(Error::new(ErrorKind::Image, name, cause, cure));
        }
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
            format!(
                "write it in hexadecimal, as in {}",
                shell::quoted(format_args!("{path}@0x20001000"))
            ),
        )),
    }
}

fn open(path: &Path, address: Option<u64>, builds: &mut BuildFolders) -> Result<Module, Error> {
    let (mut image, bias) = Image::open_at(path, address)?;
    // If no twin is found, the functions that the image exports must serve.
    let _ = image.use_twin_among(Reach::Everywhere, builds);
    let mut module = Module {
        bias,
        ..Module::of(image)
    };
    module.use_exports();
    Ok(module)
}
