//! Opens the images that are named, and finds what was stripped from them.

use std::path::Path;

use super::Loader;
use crate::base::error::Error;
use crate::image::Image;
use crate::image::twin::Reach;
use crate::modules::{Module, Modules};
use crate::precise::Attribution;

impl Loader<'_> {
    /// The main image, if there is one, and those of `--module`.
    pub fn modules(&self, main: Option<&Path>) -> Result<Modules, Error> {
        self.host.stage(&"reading the image");
        let mut modules = Modules::default();
        if self.options.force {
            modules.trust_main();
        }
        if let Some(path) = main {
            modules.add(Module {
                bias: self.options.load_bias.unwrap_or(0),
                ..Module::of(self.main_image(path)?)
            });
        }
        (self.options.modules.iter()).try_for_each(|argument| modules.add_given(argument))?;
        Ok(modules)
    }

    fn main_image(&self, path: &Path) -> Result<Image, Error> {
        let options = self.options;
        let mut image = Image::open(path)?;
        if let Some(file) = &options.debug_file {
            image.use_debug_file(file)?;
        }
        if let Some(listing) = &options.symbol_listing {
            image.use_symbol_listing(listing)?;
        }
        if options.debug_file.is_none() && options.symbol_listing.is_none() {
            self.complete(&mut image)?;
        }
        Ok(image)
    }

    /// Gives the image the symbols or lines that it lacks, if they can be found.
    fn complete(&self, image: &mut Image) -> Result<(), Error> {
        let (host, is_precise) = (self.host, self.attribution == Attribution::Precise);
        let is_stripped = image.is_stripped();
        let reach = match is_stripped || is_precise {
            true => Reach::Everywhere,
            false => Reach::Gnu,
        };
        let name = image.path().display().to_string();
        match image.use_twin(reach).map(|it| it.map(Path::to_owned)) {
            Ok(None) => {}
            Ok(Some(twin)) if is_stripped => host.note(&format_args!(
                "{name} is stripped; using the symbols of {}, which is the same build",
                twin.display()
            )),
            Ok(Some(twin)) => host.note(&format_args!(
                "{name} has no source lines; using those of {}, which is the same build",
                twin.display()
            )),
            Err(_) if !is_stripped => {}
            // Its debug information names its functions.
            Err(_) if is_precise && image.has_lines() => _ = image.use_dynamic_symbols(),
            Err(miss) if is_precise && image.use_dynamic_symbols() => host.warn(&format_args!(
                "{name} is stripped, so only its exported functions (.dynsym) are listed, and the \
                 others are counted under their section's name{}; pass the unstripped build with \
                 --debug-file",
                miss.passed_over()
            )),
            Err(miss) => return Err(image.no_symbols_after(&miss)),
        }
        Ok(())
    }

    /// Warns if names will stay raw, though the user asked for their language's style.
    pub fn check_style(&self, modules: &Modules) {
        let symbols = modules.main_image().into_iter().flat_map(Image::symbols);
        if let Some(shortfall) = self.options.style.shortfall(symbols.map(|it| it.name())) {
            self.host.warn(&shortfall);
        }
    }
}
