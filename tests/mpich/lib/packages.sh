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
  [[ $1 == x86_64 ]] || need_packages gcc-i686-linux-gnu libc6-dev-i386-cross libc6-i386 lib32gcc-s1
}

compiler_for() {
  if [[ $1 == i686 ]]; then echo i686-linux-gnu-gcc; else echo gcc; fi
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt expands $(REPO_URI)
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# Uses an apt state of its own, so that the machine's package lists stay as they are.
fetch_source() {
  local mirror
  [[ $(debian_mirror) ]] || update_package_lists
  mirror=$(debian_mirror)
  [[ $mirror ]] || die "apt knows no Debian mirror"
  mkdir -p lists/partial cache/archives/partial none
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $MPICH_SUITE main" >sources.list
  local apt=(apt-get -o "Dir::Etc::sourcelist=$PWD/sources.list" -o "Dir::Etc::sourceparts=$PWD/none"
    -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  # Without --only-source, apt would ask for the version of an installed mpich package.
  "${apt[@]}" source --only-source --download-only mpich
  tar xf mpich_*.orig.tar.xz -C "$1" --strip-components=1 --no-same-owner
}

need_source() {
  need_packages debian-archive-keyring xz-utils
  cached source fetch_source
}
