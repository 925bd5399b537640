use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Every form that a name takes as its room shrinks.
fn forms(text: &str) -> Vec<String> {
    let name = Name::alone(text);
    let mut forms = Vec::from_iter((0..=text.width()).rev().map(|room| name.within(room)));
    forms.dedup();
    forms
}

fn shortest<const N: usize>(texts: [&str; N]) -> Vec<String> {
    let names = Name::among(texts.into_iter());
    names.iter().map(|it| it.within(0)).collect()
}

#[test]
fn a_name_is_shortened_from_the_outside_in() {
    let expected = [
        "bool app::Grid<std::pair<int, char>, 64>::operator< <int>(app::Cell const&) const (inlined)",
        "app::Grid<std::pair<int, char>, 64>::operator< <int>(app::Cell const&) (inlined)",
        "app::Grid<pair<int, char>, 64>::operator< <int>(Cell const&) (inlined)",
        "app::Grid<pair<…>, 64>::operator< <int>(Cell const&) (inlined)",
        "app::Grid<pair<…>, 64>::operator< <int>(…) (inlined)",
        "app::Grid<…>::operator< <…>(…) (inlined)",
        "…::Grid<…>::operator< <…>(…) (inlined)",
        "…::operator< <…>(…) (inlined)",
        "…operator< <…>(…) …",
    ];
    assert_eq!(forms(expected[0]), expected);
}

#[test]
fn the_own_word_stays_in_every_language() {
    for (name, own) in [
        ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", "…drop"),
        (
            "core::ptr::drop_in_place::<app::Row>",
            "…drop_in_place::<…>",
        ),
        ("std::string std::operator+<char>(char)", "…operator+<…>(…)"),
        ("core::slice::<impl [T]>::iter", "…iter"),
        ("app::table::sort::{{closure}}", "…sort::{{closure}}"),
        (
            "ui::View::draw() const::{lambda(int)#1}::operator()",
            "…draw() const::{lambda(…)#1}::operator()",
        ),
        (
            "(anonymous namespace)::Pool::operator new[]",
            "…operator new[]",
        ),
        ("android.view.ViewGroup.dispatchDraw", "…dispatchDraw"),
        ("std::__introsort_loop.isra.0", "…__introsort_loop.isra.0"),
        ("/usr/include/c++/12/bits/stl_algo.h", "/…stl_algo.h"),
        (
            "ns::inner, inlined in ns::outer(int) and 2 more",
            "…inner, …",
        ),
        ("main → ns::parse → ns::Lexer::next", "… → …next"),
    ] {
        assert_eq!(Name::alone(name).within(0), own);
    }
    let rust = Name::alone("<alloc::vec::Vec<T> as core::ops::Drop>::drop");
    assert_eq!(rust.within(24), "<Vec<T> as Drop>::drop");
}

#[test]
fn what_tells_two_names_apart_stays() {
    let instances = ["double", "float"]
        .map(|it| format!("a::Matrix<std::vector<b::Complex<{it}> >, 64>::multiply"));
    assert_eq!(
        shortest([&instances[0], &instances[1]]),
        ["…double…multiply", "…float…multiply"]
    );
    assert_eq!(
        shortest([
            "std::map::operator[]",
            "std::unordered_map::operator[]",
            "a::b::other"
        ]),
        [
            "…::map::operator[]",
            "…::unordered_map::operator[]",
            "…other"
        ]
    );
    assert_eq!(
        shortest(["main → a → ns::sort → tick", "main → b → ns::sort → tick"]),
        ["… → a → … → tick", "… → b → … → tick"]
    );
    assert_eq!(shortest(["int f<1>(int)", "g"]), ["f<…>(…)", "g"]);
    let tests = [
        "reads_a_header_that_is_short_and_refuses_it",
        "reads_a_header_that_is_empty_and_refuses_it",
    ];
    assert_eq!(
        shortest(tests),
        [
            "reads_a_header_t…is_s…fuses_it",
            "reads_a_header_t…is_e…fuses_it"
        ]
    );
}

fn function() -> impl Strategy<Value = String> {
    let word = || "[ab]{1,2}";
    let kind = word()
        .prop_map(String::from)
        .prop_recursive(3, 8, 2, move |inner| {
            prop_oneof![
                (word(), prop::collection::vec(inner.clone(), 1..3))
                    .prop_map(|(it, all)| format!("{it}<{}>", all.join(", "))),
                (word(), inner).prop_map(|(scope, it)| format!("{scope}::{it}")),
            ]
        });
    (kind.clone(), kind, "( const)?( \\(inlined\\))?")
        .prop_map(|(name, argument, rest)| format!("{name}({argument}){rest}"))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn names_that_differ_do_so_at_any_width(texts in prop::collection::btree_set(function(), 2..30), room in 0..40_usize) {
        let names = Name::among(texts.iter().map(String::as_str));
        let shown = std::collections::BTreeSet::from_iter(names.iter().map(|it| it.within(room)));
        prop_assert_eq!(shown.len(), texts.len(), "{:#?}", shown);
    }

    #[test]
    fn any_text_is_whole_where_it_fits(text in "(operator|const|::| → |, |[<>(){}./ a名-]){0,30}") {
        let name = Name::alone(&text);
        prop_assert_eq!(name.within(text.width()), text.as_str());
        prop_assert!(text.contains(&name.own_word()));
    }
}
