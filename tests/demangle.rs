//! The demangler against GNU's recorded spellings, other demanglers, and malformed names.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rgprof::demangle::{Demangler, Style};

/// Each mangled name with what `c++filt -i` prints for it.
fn golden() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("../testdata/demangle/golden.tsv")
        .lines()
        .map(|line| line.split_once('\t').unwrap())
        .filter(|(_, gnu)| !has_garbled_constant(gnu))
}

/// Beyond 64 bits GNU drops a Rust constant's first digit, and prints the `_` that ends it.
fn has_garbled_constant(gnu: &str) -> bool {
    let mut numbers = gnu.split("0x").skip(1);
    numbers.any(|it| {
        it.trim_start_matches(|c: char| c.is_ascii_hexdigit())
            .starts_with('_')
    })
}

/// The golden names that are a compiler's.
fn compiled() -> impl Iterator<Item = &'static str> {
    let rare: Vec<_> = include_str!("../testdata/demangle/rare.txt")
        .lines()
        .collect();
    golden()
        .map(|(raw, _)| raw)
        .filter(move |raw| !rare.contains(raw))
}

fn text(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8_lossy(&out).into_owned()
}

fn styled(style: Style, raw: &str) -> String {
    text(|out| Demangler::new(style).write_full(raw.as_bytes(), out))
}

fn full(raw: &str) -> String {
    styled(Style::Auto, raw)
}

fn short(raw: &str) -> String {
    text(|out| Demangler::new(Style::Auto).write_short(raw.as_bytes(), out))
}

#[test]
fn one_demangler_appends_gnus_spelling_of_every_golden_name() {
    let mut demangler = Demangler::new(Style::Auto);
    let mut out = Vec::new();
    for (raw, gnu) in golden() {
        let start = out.len();
        demangler.write_full(raw.as_bytes(), &mut out);
        assert_eq!(String::from_utf8_lossy(&out[start..]), gnu, "{raw}");
    }
    assert_eq!(
        out,
        golden()
            .flat_map(|(_, gnu)| gnu.bytes())
            .collect::<Vec<_>>()
    );
}

#[test]
fn dots_before_a_name_and_versions_after_it_stay() {
    for (raw, gnu) in [
        ("._Z3fooi", ".foo(int)"),
        ("..$_Z3bari", "..$bar(int)"),
        ("_Z3fooi@plt", "foo(int)@plt"),
        ("_Z3quxi@@V_1.0", "qux(int)@@V_1.0"),
        ("_Z3quxc.isra.0@V1", "qux(char) [clone .isra.0]@V1"),
        ("._RNvC1a1m@plt", ".a::m@plt"),
    ] {
        assert_eq!(full(raw), gnu);
    }
}

#[test]
fn other_names_are_unchanged() {
    for raw in [
        "",
        ".",
        "i",
        "main",
        "f.isra.0",
        "_Z",
        "_R",
        "._Zbad@plt",
        "__Z3fooi",
        "_Reset_Handler",
        "_RESET",
        "_Z9short",
    ] {
        assert_eq!(full(raw), raw);
        assert_eq!(short(raw), raw);
    }
}

#[test]
fn a_style_reads_only_its_language() {
    let names @ [cpp, legacy, v0] = ["_Z1fi", "_ZN1a1f17h0123456789abcdefE", "_RNvC1a1g"];
    let all = |style| names.map(|raw| styled(style, raw));
    assert_eq!(all(Style::Auto), ["f(int)", "a::f", "a::g"]);
    assert_eq!(all(Style::GnuV3), ["f(int)", "a::f::h0123456789abcdef", v0]);
    assert_eq!(all(Style::Rust), [cpp, "a::f", "a::g"]);
    for style in [Style::None, Style::Dlang, Style::Java] {
        assert_eq!(all(style), [cpp, legacy, v0]);
    }
}

#[test]
fn wide_rust_constants_are_whole() {
    assert_eq!(
        full("_RINvC1a1fKo123456789abcdef012_E"),
        "a::f::<0x123456789abcdef012>"
    );
    assert_eq!(
        full(&format!("_RINvC1a1fKnn{:x}_E", i128::MIN.unsigned_abs())),
        "a::f::<-0x80000000000000000000000000000000>"
    );
}

#[test]
fn ada_names_are_spelt_as_gnu_spells_them() {
    for line in include_str!("../testdata/demangle/gnat.tsv").lines() {
        let (raw, gnu) = line.split_once('\t').unwrap();
        assert_eq!(styled(Style::Gnat, raw), gnu);
    }
}

#[test]
fn short_ada_names_have_no_brackets_and_keep_a_clones_suffix() {
    let short =
        |raw: &str| text(|out| Demangler::new(Style::Gnat).write_short(raw.as_bytes(), out));
    assert_eq!(short("solver__relax__2.part.0"), "solver.relax.part.0");
    assert_eq!(short("_start"), "_start");
}

#[test]
fn fortran_names_are_readable_in_short_and_raw_in_full() {
    for (raw, expected) in [
        ("__solver_MOD_halo", "solver::halo"),
        ("__solver_MOD_halo.constprop.0", "solver::halo.constprop.0"),
        ("__solver_MOD_halo@plt", "solver::halo@plt"),
        ("__mesh.io_MOD_load", "mesh::io::load"),
        ("__mesh_MOD___copy_mesh_Cell", "mesh::__copy_mesh_Cell"),
        ("MAIN__", "main program"),
        ("MAIN__._omp_fn.0", "main program._omp_fn.0"),
        ("MAIN__loop", "MAIN__loop"),
        ("__HAL_MOD_init", "__HAL_MOD_init"),
        ("__hal_MOD_INIT", "__hal_MOD_INIT"),
    ] {
        assert_eq!(short(raw), expected);
        assert_eq!(full(raw), raw);
    }
}

#[test]
fn short_cpp_names_are_only_qualified_names() {
    for (raw, expected) in [
        (
            "_ZNSt6vectorIiSaIiEE9push_backERKi",
            "std::vector::push_back",
        ),
        (
            "_ZZ4mainENKUlT_E_clIiEEDaS_",
            "main::{lambda#1}::operator()",
        ),
        ("_ZZ1fIiEvT_ENUlvE0_D2Ev", "f::{lambda#2}::~{lambda#2}"),
        (
            "_ZN12_GLOBAL__N_14nameB5cxx11Ev",
            "(anonymous namespace)::name",
        ),
        ("_ZNSsC1Ev", "std::basic_string::basic_string"),
        ("_ZN1BCI11AEi", "B::B"),
        ("_ZN1AltIiEEvv", "A::operator<"),
        ("_ZNK1AcvPT_IiEEv", "A::operator int*"),
        ("_ZThn8_N1AIiE1fEv", "non-virtual thunk to A::f"),
        ("_Z3fooi.isra.0.cold", "foo.isra.0.cold"),
        ("_Z3fooP8._anon_1.part.0", "foo.part.0"),
        ("_Z3fooi@plt", "foo@plt"),
    ] {
        assert_eq!(short(raw), expected);
    }
}

#[test]
fn short_rust_names_have_no_hash_or_generic_arguments() {
    for (raw, expected) in [
        ("_RINvC1a1fINtC1b3VecFEhEE.llvm.7", "a::f.llvm.7"),
        ("_RINvC1a1fKc3e_Kc3c_E", "a::f"),
        ("_ZN1a8caf$ue9$17h0123456789abcdefE", "a::café"),
        (
            "_RNvYINtC1b3VechENtC1c4Drop4drop",
            "<b::Vec as c::Drop>::drop",
        ),
        (
            "_RNvYFG_RL0_hEuNtC1c1T1f",
            "<for<'a> fn(&'a u8) as c::T>::f",
        ),
        (
            "_ZN1a12Vec$LT$T$GT$4push17h0123456789abcdefE",
            "a::Vec::push",
        ),
        (
            "_ZN3ptr19_$LT$impl$u20$T$GT$3add17h0123456789abcdefE",
            "ptr::<impl T>::add",
        ),
    ] {
        assert_eq!(short(raw), expected);
    }
}

#[test]
fn names_that_gnu_leaves_mangled_have_short_forms() {
    let longest = format!("_Z1f{}", "i".repeat(1020));
    assert!(full(&longest).starts_with("f(int, int"));
    for raw in [
        &format!("{longest}i"),
        "_Z1fITk1CiEvT_",
        "_Z1fITnNSt9enable_ifILb1EiE4typeELi0EEvv",
        "_Z1fIiQrQT__XplfL0p_Li1ENR1CEEvv",
        "_Z1fIu7__decayIiEDB8_TsNT_1xEEvv",
        "_Z1fUa9enable_ifIXLi1EEEv",
        "_RIC1fKRe616263_E",
        "_RIC1fWmRm1_m9_E",
    ] {
        assert_eq!(full(raw), raw);
        assert_eq!(short(raw), "f", "{raw}");
    }
}

#[test]
fn every_compiled_name_has_a_short_form() {
    for raw in compiled().filter(|raw| !raw.starts_with("_GLOBAL_")) {
        assert_ne!(short(raw), raw);
    }
}

#[test]
fn short_names_agree_with_cpp_demangle() {
    let options = cpp_demangle::DemangleOptions::new()
        .no_params()
        .no_return_type();
    let mut compared = 0;
    // It spells local names, unnamed types, inherited constructors and Rust its own way.
    let is_comparable = |raw: &&str| {
        !["_ZZ", "Ut_", "CI", "17h"]
            .iter()
            .any(|code| raw.contains(code))
    };
    for raw in compiled().filter(is_comparable) {
        let symbol = cpp_demangle::Symbol::new(raw).ok();
        let Some(theirs) = symbol.and_then(|symbol| symbol.demangle_with_options(&options).ok())
        else {
            continue;
        };
        // It cannot leave out template arguments, so the names agree only up to the first.
        let path = theirs.split('<').next().unwrap();
        if path
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_:~".contains(&byte))
        {
            assert!(short(raw).starts_with(path), "{raw}: {theirs}");
            compared += 1;
        }
    }
    assert!(compared > 150, "{compared}");
}

#[test]
fn a_rust_name_that_binds_trillions_of_lifetimes_stays_mangled() {
    let raw = b"_RINvCsd7U9rWHuKO8_5names1ofDGNvWHuKO8_5HNl";
    for write in [Demangler::write_full, Demangler::write_short] {
        let mut out = Vec::new();
        write(&mut Demangler::new(Style::Auto), raw, &mut out);
        assert_eq!(out, raw);
    }
}

#[test]
fn endless_nesting_is_left_mangled_on_a_small_stack() {
    let nestings = [
        ("_Z1f", "P", "i", ""),
        ("_Z1f", "A_", "i", ""),
        ("_Z1f", "F", "v", "vE"),
        ("_Z1f", "N1AI", "i", "EE"),
        ("_Z1f", "Z1g", "i", "E1A"),
        ("_Z1f", "NUl", "i", "E_E"),
        ("_Z1f", "DTst", "i", "E"),
        ("_Z1f", "DTL_Z1g", "i", "EE"),
        ("_Z1f", "NcvT_I", "i", "EE"),
        ("_Z1fDT", "nt", "fp_E", ""),
        ("_Z1fDT", "sr1AIX", "fp_", "EE1x"),
        ("_Z1fI", "J", "E", "E"),
        ("_Z1fI", "Tp", "TyiEvv", ""),
        ("_Z1fI", "Tk1CI", "iE", "iE"),
        ("_Z", "Z", "1fv", "E1x"),
        ("_Z", "Th0_", "1fv", ""),
        ("_ZN", "1a", "Ev", ""),
        ("_R", "Nv", "C1a", "1b"),
        ("_RIC1a", "R", "hE", ""),
        ("_RIC1a", "DIC1b", "hE", "EEL_"),
    ];
    let check = move || {
        for (start, open, middle, close) in nestings {
            let name = |depth| [start, &open.repeat(depth), middle, &close.repeat(depth)].concat();
            for depth in [50, 100, 200, 380, 490, 1000] {
                assert!(!full(&name(depth)).is_empty() && !short(&name(depth)).is_empty());
            }
            assert_eq!(full(&name(5000)), name(5000));
        }
    };
    std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn endless_expansion_is_left_mangled() {
    // Each parameter is a function of two of the one before.
    let doubling = |levels| {
        ('0'..='9')
            .chain('A'..='Z')
            .take(levels)
            .fold("_Z1f1AFvS_S_E".to_owned(), |name, n| {
                format!("{name}FvS{n}_S{n}_E")
            })
    };
    assert_eq!(
        full(&doubling(1)),
        "f(A, void (A, A), void (void (A, A), void (A, A)))"
    );
    for raw in [
        &doubling(36),
        "_Z1fIT_EvT_",
        "_RNvB_1a",
        "_RIC1aTB3_B3_EE",
        "_RIC1aFGzzzzzzzzz_EuE",
    ] {
        assert_eq!(full(raw), raw);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_name_leaves_earlier_output_and_later_names_alone(
        (raw, gnu) in select(golden().collect::<Vec<_>>()),
        (place, removed, inserted) in (any::<Index>(), 0..4_usize, "[0-9A-Za-z_.$é]{0,3}"),
    ) {
        let mut damaged = raw.as_bytes().to_vec();
        let at = place.index(raw.len());
        damaged.splice(at..raw.len().min(at + removed), inserted.bytes());
        let mut demangler = Demangler::new(Style::Auto);
        for write in [Demangler::write_full, Demangler::write_short] {
            let mut out = b"earlier::".to_vec();
            write(&mut demangler, &damaged, &mut out);
            prop_assert!(out.starts_with(b"earlier::"));
        }
        prop_assert_eq!(text(|out| demangler.write_full(raw.as_bytes(), out)), gnu);
    }
}
