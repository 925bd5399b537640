use super::clone_origin;

#[test]
fn clone_origin_strips_only_clone_suffixes() {
    for (raw, origin) in [
        ("f.isra.0", "f"),
        ("f.cold", "f"),
        ("_Z1fv.constprop.0.isra.0.part.12.cold.3", "_Z1fv"),
        ("f.lto_priv.0", "f"),
        ("f.__uniq.123.llvm.456", "f"),
        (
            "_ZN4a..b4part17h0123456789abcdefE.llvm.1",
            "_ZN4a..b4part17h0123456789abcdefE",
        ),
        ("_GLOBAL__sub_I_main.cpp.cold", "_GLOBAL__sub_I_main.cpp"),
        ("main._omp_fn.0.cold", "main._omp_fn.0"),
    ] {
        assert_eq!(clone_origin(raw.as_bytes()), origin.as_bytes(), "{raw}");
    }
    for raw in [
        "",
        "cold",
        ".cold",
        "nested.1",
        "f.",
        "f.partial.0",
        "f.part.x",
        "__x86.get_pc_thunk.bx",
        "_ZN7a..part17h0123456789abcdefE",
    ] {
        assert_eq!(clone_origin(raw.as_bytes()), raw.as_bytes(), "{raw}");
    }
}
