//! Short names for gfortran's symbols, which GNU leaves as they are.

/// `solver::halo` for `__solver_MOD_halo`. Appends nothing for a name of another language.
pub(super) fn write_short(raw: &[u8], out: &mut Vec<u8>) -> Option<()> {
    if let Some(suffix @ ([] | [b'.', ..])) = raw.strip_prefix(b"MAIN__") {
        out.extend(b"main program".iter().chain(suffix));
        return Some(());
    }
    let name = str::from_utf8(raw.strip_prefix(b"__")?).ok()?;
    let (module, procedure) = name.split_once("_MOD_")?;
    // Fortran ignores case, and gfortran lowers it. That tells its names from C's.
    let is_capital = |letter: char| letter.is_ascii_uppercase();
    let is_fortran = module.starts_with(|first: char| first.is_ascii_lowercase())
        && !module.contains(is_capital)
        && procedure.starts_with(|first| !is_capital(first));
    // A submodule is `parent.child`.
    is_fortran.then(|| out.extend(format!("{}::{procedure}", module.replace('.', "::")).bytes()))
}
