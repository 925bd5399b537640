# shellcheck shell=bash disable=SC2154  # remake sets $scratch
# One function for each fixture, which remake calls in that fixture's folder.

# Runs a compiler so that it records paths relative to the fixture.
compile() {
  "$@" -Wall -Wextra -Werror -ffile-prefix-map="$PWD"=.
}

# Linker flags that keep padding out of an image.
compact=("-Wl,-z,max-page-size=4096,-z,noseparate-code,-z,norelro")

make_firmware() {
  local cc=(
    arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -O2 -g -ffreestanding -nostdlib
    # Each function of the source stays one function, called in the ordinary way.
    -fno-inline -fno-ipa-cp -fno-ipa-sra -fno-partial-inlining -fno-optimize-sibling-calls
  )
  for name in main sensor link; do compile "${cc[@]}" -pg -c $name.c -o "$scratch/$name.o"; done
  compile "${cc[@]}" -T firmware.ld -Wl,--nmagic board.c profiler.c "$scratch"/{main,sensor,link}.o -o image
  # -icount ties the clock to instructions, so every run gives the same profiles.
  qemu-system-arm -M mps2-an385 -icount shift=5,sleep=off -semihosting -display none -monitor none \
    -serial file:console.log -kernel image
}

make_cycles() {
  local cc=(gcc -O1 -fno-inline -g -pg -fPIE -pie "${compact[@]}")
  for name in main parser; do compile "${cc[@]}" -c $name.c -o "$scratch/$name.o"; done
  compile "${cc[@]}" "$scratch"/{main,parser}.o -o image
  (cd "$scratch" && nm --extern-only --defined-only --numeric-sort --print-file-name {main,parser}.o) >objects.map
  nm --numeric-sort --defined-only image >image.nm
  mkdir -p slow
  compile "${cc[@]}" -DHASH_PASSES=2400 main.c parser.c -o slow/image
  ./image
  mv gmon.out gmon-2.out
  ./image
  (cd slow && ./image)
}
