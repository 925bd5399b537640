# shellcheck shell=bash
# Sourced in a folder that has the sources. Needs clang, lld and Debian's cross compilers.

# build IMAGE MACHINE COMPILER ARGUMENT...
build() {
  local cc
  case $2-$3 in
    thumb-gcc) cc=(arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb) ;;
    thumb-clang) cc=(clang --target=thumbv7em-linux-gnueabi -fuse-ld=lld) ;;
    riscv64-clang) cc=(clang --target=riscv64-linux-gnu -fuse-ld=lld -mno-relax) ;;
    *-gcc) cc=("$2-linux-gnu-gcc") ;;
    *-clang) cc=(clang "--target=$2-linux-gnu" -fuse-ld=lld) ;;
  esac
  "${cc[@]}" -O2 -g -gno-record-gcc-switches -ffile-prefix-map="$PWD"=. -Wall -Wextra -Werror \
    -fno-exceptions -fno-asynchronous-unwind-tables -ffunction-sections -fno-pie -nostdlib -static \
    -Wl,--gc-sections,--nmagic,--build-id=none "${@:4}" -o "$1"
}
