// The probes of include/probe.h in Rust: each constant spells its probe in an instruction.
mod lab {
    pub static mut SINK: u64 = 0;

    pub trait Scale {
        fn scale(&self, x: u64) -> u64;
    }

    pub struct Factor<T>(pub T);

    #[inline(always)]
    fn leaf(x: u64) -> u64 {
        unsafe { std::arch::asm!("movabs rax, 0x31333a45424f5250", out("rax") _) }; // @31.0 leaf
        x ^ 5
    }

    impl<T: Copy + Into<u64>> Scale for Factor<T> {
        #[inline(always)]
        fn scale(&self, x: u64) -> u64 {
            leaf(x) ^ self.0.into() // @31.1 scale
        }
    }

    #[inline(never)]
    pub fn entry<S: Scale>(by: S, x: u64) {
        unsafe { SINK = by.scale(x) }; // @31.2 entry
    }
}

fn main() {
    lab::entry(lab::Factor(3u8), std::env::args().count() as u64);
    std::process::exit(unsafe { lab::SINK } as i32);
}
