# shellcheck shell=bash
# What comes from Debian: tools, libraries and MPICH's source.

# Debian 13 has MPICH 4.2.1, with Yaksa in modules/yaksa.
MPICH_SUITE=trixie
SOURCE=$CACHE/source

system_apt() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@" >/dev/null
}

# An unrelated repository that is out of reach must not stop the run.
update_package_lists() {
  system_apt update || note "apt-get update failed; trying the package lists as they are"
}

need_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  note "installing ${missing[*]}"
  update_package_lists
  system_apt install -y --no-install-recommends "${missing[@]}" || die "could not install ${missing[*]}"
}

need_compiler() {
  need_packages build-essential
  case $1 in
    i686) need_packages gcc-i686-linux-gnu libc6-dev-i386-cross libc6-i386 lib32gcc-s1 ;;
    s390x) need_packages gcc-s390x-linux-gnu libc6-dev-s390x-cross qemu-user ;;
  esac
}

compiler_for() {
  if [[ $1 == x86_64 ]]; then echo gcc; else echo "$1-linux-gnu-gcc"; fi
}

debian_triplet() { echo "${ARCH/i686/i386}-linux-gnu"; }

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands $(REPO_URI)
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# private_apt deb|deb-src SUITE [OPTION...]: sets APT to a command with a state of its own in this folder, so that the
# machine's package lists stay as they are.
private_apt() {
  local mirror
  [[ $(debian_mirror) ]] || update_package_lists
  mirror=$(debian_mirror)
  [[ $mirror ]] || die "apt knows no Debian mirror"
  mkdir -p lists/partial cache/archives/partial none
  echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >sources.list
  APT=(apt-get -o "Dir::Etc::sourcelist=$PWD/sources.list" -o "Dir::Etc::sourceparts=$PWD/none"
    -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)" "${@:3}")
  "${APT[@]}" update
}

# fetch_source SUITE PACKAGE FOLDER
fetch_source() {
  private_apt deb-src "$1"
  # Without --only-source, apt would ask for the version of an installed package.
  "${APT[@]}" source --only-source --download-only "$2"
  tar xf "$2"_*.orig.tar.?z -C "$3" --strip-components=1 --no-same-owner
}

this_suite() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# unpack_packages PACKAGE... FOLDER: another machine's packages, with all that they depend on.
unpack_packages() {
  local root=${*: -1} package link architecture=${ARCH/i686/i386}
  touch status
  private_apt deb "$(this_suite)" -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
    -o "Dir::State::status=$PWD/status"
  "${APT[@]}" install -y --download-only --no-install-recommends "${@:1:$#-1}"
  # The cross compiler has its own, whose linker scripts name the right paths.
  rm -f cache/archives/libc6-dev_*.deb
  for package in cache/archives/*.deb; do dpkg -x "$package" "$root"; done
  find "$root" -type l -lname '/*' | while read -r link; do ln -sfn "$root$(readlink "$link")" "$link"; done
}

need_debian_root() {
  need_packages debian-archive-keyring
  cached "debian-$ARCH-$1" unpack_packages "$@"
  DEBIAN_ROOT=$CACHE/debian-$ARCH-$1
}

need_source() {
  need_packages debian-archive-keyring xz-utils
  cached source fetch_source "$MPICH_SUITE" mpich
}
