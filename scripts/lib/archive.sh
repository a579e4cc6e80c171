# shellcheck shell=bash
# Gets files from newer suites of the distribution than the one installed. It uses the machine's own
# mirror, proxy and keyring, but lists of its own: the system's apt state does not change.

apt_state=$cache/apt

private_apt() {
    "$1" -o Dir::Etc::SourceList="$apt_state/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$apt_state/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$apt_state/cache" \
        -o Acquire::Languages=none -o Acquire::Retries=3 -o APT::Default-Release= "${@:2}"
}

# Prints the address of the configured mirror whose label is $1. Suites with a dash (security,
# updates) may be on a server that has no others.
configured_mirror() {
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --format '$(RELEASE) $(REPO_URI)' "Label: $1" | awk '$1 !~ /-/ && !seen++ { print $2 }'
}

# A suite that may have a newer FFmpeg. It changes daily, so nothing depends on it.
rolling_suite=sid

# Fetches and verifies the lists of a fixed release, once in a run.
open_archive() {
    [[ -z ${archive_source:-} ]] || return 0
    local label=Debian suite=trixie mirror
    archive_components=main
    if grep -qi '^ID.*ubuntu' /etc/os-release; then
        label=Ubuntu suite=resolute archive_components='main universe multiverse' rolling_suite=
    fi
    [[ -n $(configured_mirror $label) ]] || as_root apt-get update -qq
    mirror=$(configured_mirror $label)
    [[ -n $mirror ]] || die "apt is set up with no $label mirror, which FFmpeg's source and its CUDA and Vulkan headers come from"

    archive_source="[signed-by=/usr/share/keyrings/${label,,}-archive-keyring.gpg] $mirror"
    mkdir -p "$apt_state"/{lists,cache/archives}/partial
    printf '%s\n' {deb,deb-src}" $archive_source $suite $archive_components" >"$apt_state/sources.list"
    say "Reading the package lists of $label $suite"
    logged "$apt_state/update.log" update_lists
}

update_lists() { private_apt apt-get update --error-on=any --allow-releaseinfo-change --no-list-cleanup; }

# Adds the sources of the rolling suite, if they can be had.
add_rolling_sources() {
    [[ -n $rolling_suite ]] || return 0
    echo "deb-src $archive_source $rolling_suite main" >>"$apt_state/sources.list"
    update_lists >"$apt_state/update.log" 2>&1 && return
    say "Going on without $rolling_suite, whose lists cannot be read: see $apt_state/update.log"
    sed -i '$d' "$apt_state/sources.list"
}

# Prints the newest version of source package $1 whose upstream part matches the regular expression $2.
newest_source_version() {
    private_apt apt-cache showsrc --only-source "$1" | sed -En "s/^Version: (([0-9]+:)?($2)[-.+].*)/\1/p" | sort -V | tail -n 1
}

# Downloads the upstream tarball of source package $1 (name=version) into the current folder.
download_upstream_tarball() {
    logged "$apt_state/download.log" private_apt apt-get source --only-source --download-only --tar-only "$1"
}

# Unpacks binary packages into the current folder, without installing them.
unpack_packages() {
    local deb
    logged "$apt_state/download.log" private_apt apt-get download "$@"
    for deb in ./*.deb; do
        dpkg-deb --extract "$deb" .
        rm "$deb"
    done
}
