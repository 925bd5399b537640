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
  cargo run --quiet -- -s image gmon.out gmon-2.out
  mv gmon.sum stored.sum
}

# Runs a program built for the Debian triplet $1.
emulate() {
  local triplet=$1
  local -A qemu=([i686]=i386 [powerpc]=ppc)
  local machine=${triplet%%-*}
  shift
  if [[ $machine == x86_64 ]]; then
    "$@"
  else
    "qemu-${qemu[$machine]-$machine}" -L "/usr/$triplet" -E "LD_LIBRARY_PATH=/usr/$triplet/lib:$scratch" "$@"
  fi
}

make_android() {
  local cc=(arm-linux-gnueabihf-gcc -mthumb -O2 -g -fPIC "${compact[@]}")
  compile "${cc[@]}" -pg -c foo.c -o "$scratch/foo.o"
  compile "${cc[@]}" -shared -Wl,--build-id,-soname,libfoo.so "$scratch/foo.o" profiler.c -o image
  cp image "$scratch/libfoo.so"
  compile "${cc[@]}" app.c "$scratch/libfoo.so" -o "$scratch/app"
  emulate arm-linux-gnueabihf "$scratch/app"
}

# Builds the program in portable/ with the compiler and flags given, and runs it on the triplet $1.
run_portable() {
  compile "${@:2}" -pg "${compact[@]}" ../portable/{main,sort}.c -o image
  emulate "$1" ./image
}

make_aarch64() {
  run_portable aarch64-linux-gnu aarch64-linux-gnu-gcc -O2 -gdwarf-5 -DROUNDS=4000
}

make_i686() {
  run_portable i686-linux-gnu clang --target=i686-linux-gnu -O2 -gdwarf-5 -fno-pie -no-pie -DROUNDS=4000
}

# GNU gprof 2.40 names the wrong file for some DWARF 5 lines, so these two use older versions.
make_powerpc() {
  run_portable powerpc-linux-gnu powerpc-linux-gnu-gcc -O1 -gdwarf-2 -gstrict-dwarf -fno-pie -no-pie -DROUNDS=3000
}

make_riscv64() {
  run_portable riscv64-linux-gnu riscv64-linux-gnu-gcc -Os -gdwarf-4 -gz=zlib -DROUNDS=3000
}

# Builds the program in portable/ for the MinGW triplet $1, with the entry point $2.
invent_mingw() {
  local cc=("$1-gcc" "${@:3}" -nostdlib -DROUNDS=1000)
  for name in main sort; do compile "${cc[@]}" -pg -c ../portable/$name.c -o "$scratch/$name.o"; done
  compile "${cc[@]}" -Wl,--no-insert-timestamp,--entry="$2",--undefined=etext \
    ../portable/mingw.c "$scratch"/{main,sort}.o -o "$scratch/image.exe"
  mv "$scratch/image.exe" image
  python3 ../portable/invent_profile.py "$1-objdump" image gmon.out
}

make_mingw32() { invent_mingw i686-w64-mingw32 _start@4 -O0 -gdwarf-3; }
make_mingw64() { invent_mingw x86_64-w64-mingw32 start -O1 -gdwarf-5; }

make_blocks() {
  local cc=(gcc -O0 -g -fno-pie -no-pie "${compact[@]}")
  compile "${cc[@]}" -O2 -g0 -c counter.c -o "$scratch/counter.o"
  local program=(-pg -fsanitize-coverage=trace-pc blocks.c "$scratch/counter.o")
  compile "${cc[@]}" "${program[@]}" -o image
  # The same code, but its source is not where the debug info says: for -I.
  "${cc[@]}" -ffile-prefix-map="$PWD"=/moved/away "${program[@]}" -o image-moved
  ./image
}

make_cpp() {
  compile g++ -std=c++17 -O1 -fno-inline -fno-rtti -fno-exceptions -g -pg "${compact[@]}" shapes.cpp -o image
  ./image
}

make_rust() {
  for mangling in legacy v0; do
    RUSTC_BOOTSTRAP=1 rustc hashes.rs --edition=2024 --crate-type=lib --crate-name=$mangling \
      -Zunstable-options -Zinstrument-mcount -Csymbol-mangling-version=$mangling \
      -Copt-level=1 -Cdebuginfo=1 -Cpanic=abort -Cforce-frame-pointers \
      --remap-path-prefix="$PWD"=. --emit=obj="$scratch/$mangling.o"
  done
  compile gcc -g -pg "${compact[@]}" main.c "$scratch"/{legacy,v0}.o -o image
  ./image
}

make_counted() {
  local -A triplets=([x86_64]=x86_64-linux-gnu [thumb]=arm-linux-gnueabihf [aarch64]=aarch64-linux-gnu)
  local target level cc
  for target in "${!triplets[@]}"; do
    for level in O0 O2 Os; do
      cc=("${triplets[$target]}-gcc" "-$level" -fno-optimize-sibling-calls "${compact[@]}")
      # GCC splits off cold code unasked on x86, and never on 32-bit ARM.
      if [[ $target-$level == aarch64-O2 ]]; then cc+=(-freorder-blocks-and-partition); fi
      mkdir -p "$target-$level"
      compile "${cc[@]}" -falign-functions=1 -c plain.c -o "$scratch/plain.o"
      compile "${cc[@]}" -pg counted.c "$scratch/plain.o" -o "$target-$level/image"
      (cd "$target-$level" && emulate "${triplets[$target]}" ./image | LC_ALL=C sort >calls.tsv)
    done
  done
}

make_overlaps() {
  local cc=(gcc -O1 -fno-inline -gdwarf-4 -ffunction-sections -fno-asynchronous-unwind-tables)
  for parity in 0 1; do compile "${cc[@]}" -DPARITY=$parity -c crowded.S -o "$scratch/crowded$parity.o"; done
  compile "${cc[@]}" -nostdlib -static -Wl,--gc-sections,--sort-section=name,-Ttext=0,--nmagic,--build-id=none \
    discarded.c start.c "$scratch"/crowded[01].o -o image
  printf 'gmon\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0' >gmon.out
}

make_stripped() {
  local objcopy=arm-linux-gnueabihf-objcopy whole=obj/local/armeabi-v7a/libfoo.so
  install -D -m 644 ../android/image $whole
  cp ../android/gmon.out .
  mkdir -p libs/armeabi-v7a split
  $objcopy --strip-unneeded $whole libs/armeabi-v7a/libfoo.so
  $objcopy --only-keep-debug $whole split/libfoo.debug
  $objcopy --strip-debug --add-gnu-debuglink=split/libfoo.debug $whole split/no-lines.so
  $objcopy --strip-all --add-gnu-debuglink=split/libfoo.debug $whole split/no-symbols.so

  # dwz moves what two files share to a third: here the folder that the source was compiled in.
  mkdir -p dwz
  gcc -O1 -gdwarf-4 -pg "${compact[@]}" -DROUNDS=1000 -ffile-prefix-map="$PWD"=/shared/by/dwz \
    ../portable/{main,sort}.c -o dwz/image
  (cd dwz && ./image && cp image "$scratch/sibling" && dwz -m common.debug image "$scratch/sibling")
}

# Links imports.c as $1.so for the triplet $2, and lists the stubs that objdump finds in it.
link_imports() {
  clang --target="$2" -O1 -fPIC -shared -nostdlib "${compact[@]}" "${@:3}" imports.c -o "$1.so"
  "$2-objdump" -d "$1.so" | sed -nE "s/^0*([0-9a-f]+) <(\w+@plt)>:/$1.so\t\1\t\2/p"
}

# objdump cannot read lld's ARM stubs. They take 16 bytes each, in the order of their
# relocations, after a header of 32.
link_imports_by_lld_for_arm() {
  link_imports "$1" arm-linux-gnueabihf -fuse-ld=lld "${@:2}" >/dev/null
  local name at
  at=$((0x$(arm-linux-gnueabihf-objdump -h "$1.so" | awk '$2 == ".plt" { print $4 }') + 32))
  for name in $(readelf -rW "$1.so" | awk '/JUMP_SLOT/ { print $5 }'); do
    printf '%s.so\t%x\t%s@plt\n' "$1" $at "$name"
    at=$((at + 16))
  done
}

make_plt() {
  {
    for linker in bfd lld; do
      for machine in x86_64 i686 aarch64; do
        link_imports $machine-$linker $machine-linux-gnu -fuse-ld=$linker
      done
      link_imports riscv64-$linker riscv64-linux-gnu -fuse-ld=$linker -mno-relax
    done
    link_imports x86_64-ibt x86_64-linux-gnu -fcf-protection -Wl,-z,ibtplt
    link_imports aarch64-bti aarch64-linux-gnu -mbranch-protection=standard -fuse-ld=lld -Wl,-z,pac-plt
    link_imports thumb-bfd arm-linux-gnueabihf -mthumb
    link_imports arm-long arm-linux-gnueabihf -Wl,--long-plt
    link_imports_by_lld_for_arm arm-lld
    link_imports_by_lld_for_arm arm-lld-far -Wl,--section-start=.got.plt=0x20000000
  } >stubs.tsv
}
