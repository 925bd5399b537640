use super::{Read, address, modules, read};
use crate::base::finding::FindingCode;
use crate::base::state::State;
use crate::modules::ModuleId;

/// It has its table of vectors at address 0.
const FIRMWARE: &str = "testdata/firmware/image";

fn idle(found: &Read) -> f64 {
    let samples = found.recording.samples.iter();
    let idle = samples.filter(|it| found.recording.state_of(it) == State::Idle);
    idle.map(|it| it.weight).sum()
}

#[test]
fn all_ones_and_zero_are_a_core_that_is_asleep_or_halted() {
    let main = address(FIRMWARE, "main");
    for list in [
        format!("{main:#x}\n{}", "0xffffffff\n".repeat(200)),
        format!("{main:#010x}\n{}", "0x00000000\n".repeat(200)),
        format!("{}{main:08x}\n", "00000000\n".repeat(200)),
        format!("{main:#x}\n{}", "0\n".repeat(200)),
        format!("{main:#x} 1\n0 150\n0xffffffffffffffff 50\n"),
        format!("    200 0\n      1 {main:#x}\n"),
        format!("PC,LR,Count\nFFFFFFFF,0,120\n0,0,80\n{main:x},0,1\n"),
    ] {
        let found = read(list.as_bytes(), modules(FIRMWARE, &[]));
        found.assert_stacks(&[("main", 1.0), ("[asleep or halted]", 200.0)]);
        assert_eq!(idle(&found), 200.0);
        let codes = Vec::from_iter(found.recording.findings.iter().map(|it| it.code));
        assert_eq!(codes, [FindingCode::NoArcs]);
    }
    assert_eq!(idle(&read(b"0xffffffff\n", modules(FIRMWARE, &[]))), 1.0);
}

#[test]
fn a_function_at_zero_keeps_its_samples() {
    let mut modules = modules(FIRMWARE, &[]);
    modules[ModuleId::MAIN].bias = (address(FIRMWARE, "main") & !1).wrapping_neg();
    let found = read(b"0x0 5\n0x2 1\n0xffffffffffffffff 4\n", modules);
    found.assert_stacks(&[("main", 6.0), ("[asleep or halted]", 4.0)]);
    assert!(
        found
            .message(FindingCode::StuckSampler)
            .contains("write 0xffffffff")
    );
}
