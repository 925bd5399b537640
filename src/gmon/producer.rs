//! The profilers that write `gmon.out` files.

use std::fmt;

/// A profiler. No file names its own, so `precise/producer.rs` judges that by the image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Producer {
    Glibc,
    LdProfile,
    NuttX,
    AndroidNdk,
    /// MinGW or Cygwin.
    Windows,
    OpenOcd,
    EspIdf,
    BareMetal,
    Unknown,
}

impl Producer {
    /// Whether it samples one process of an operating system, by that system's timer.
    pub fn is_hosted(self) -> bool {
        matches!(
            self,
            Self::Glibc | Self::LdProfile | Self::AndroidNdk | Self::Windows
        )
    }
}

impl fmt::Display for Producer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Glibc => "glibc",
            Self::LdProfile => "glibc's LD_PROFILE",
            Self::NuttX => "NuttX",
            Self::AndroidNdk => "android-ndk-profiler",
            Self::Windows => "MinGW or Cygwin",
            Self::OpenOcd => "OpenOCD",
            Self::EspIdf => "ESP-IDF",
            Self::BareMetal => "a bare-metal port",
            Self::Unknown => "unknown",
        })
    }
}
